package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.planner.analysis.Equalities;
import io.shardgate.routing.planner.analysis.ShardKey;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Columns whose values determine a row's shard. Unless {@code coversNulls}, a row with a NULL may be anywhere. */
record Partitioning(Placer placer, List<ColumnRef> columns, boolean coversNulls) {
    Partitioning(Placer placer, List<ColumnRef> columns) {
        this(placer, columns, true);
    }

    Partitioning withoutNulls() {
        return new Partitioning(placer, columns, false);
    }

    /** Whether rows that are equal in all of {@code keys} are on the same shard. */
    boolean groups(List<ColumnRef> keys) {
        return coversNulls && keys.containsAll(columns);
    }

    sealed interface Placer {}

    record ByVindex(VindexKey key) implements Placer {}

    /** Hash partitioning over all shards of the home keyspace. */
    record ByHash(List<HashForm> forms) implements Placer {}

    static List<Partitioning> of(List<ShardKey> keys) {
        return keys.stream()
                .filter(ShardKey::groups)
                .map(key -> new Partitioning(new ByVindex(key.key()), key.columns()))
                .toList();
    }

    /** Hash partitioning by the keys, each of which must have a {@link HashForm}. */
    static Partitioning hashOf(List<ColumnRef> keys) {
        return new Partitioning(
                new ByHash(Lists.map(keys, key -> HashForm.of(key, key).orElseThrow())), keys);
    }

    /** Whether equal values of {@code own}, a partitioning column, and of {@code other} map to the same shard. */
    boolean carriesOver(ColumnRef own, ColumnRef other) {
        return placer instanceof ByHash(List<HashForm> forms)
                ? HashForm.of(own, other).equals(Optional.of(forms.get(columns.indexOf(own))))
                        && HashForm.of(other, other).equals(HashForm.of(own, other))
                : Equalities.compareAlike(own, other);
    }

    /** Whether both partitionings map equal values to the same shard. */
    boolean agreesWith(Partitioning other) {
        return (placer instanceof ByVindex(VindexKey one) && other.placer instanceof ByVindex(VindexKey another))
                ? (one.keyspace().equals(another.keyspace()) && one.mapper().colocatesWith(another.mapper()))
                : placer.equals(other.placer);
    }

    /** The same partitioning on other columns; empty unless {@code partner} maps every column. */
    Optional<Partitioning> translated(Function<ColumnRef, Optional<ColumnRef>> partner) {
        List<ColumnRef> translated = Lists.flatMap(columns, column -> partner.apply(column).stream());
        return translated.size() == columns.size()
                ? Optional.of(new Partitioning(placer, translated))
                : Optional.empty();
    }
}
