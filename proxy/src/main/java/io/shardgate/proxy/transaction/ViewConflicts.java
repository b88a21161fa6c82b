package io.shardgate.proxy.transaction;

import static java.util.stream.Collectors.toSet;

import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides whether a transaction can read more tables from snapshots that were opened at different moments. Two snapshots
 * conflict only if commits came between them that changed, on both shards, tables which the transaction reads there.
 */
final class ViewConflicts {
    private final TransactionServices services;
    private final TableSet tables;
    private final List<Pair> pairs = new ArrayList<>();

    /** {@code read} is about to be read, and {@code other} has been, or is about to be, for {@code otherTables}. */
    private record Pair(ReadView read, ReadView other, TableSet otherTables) {
        long since() {
            return read.moment.since - other.moment.since < 0 ? read.moment.since : other.moment.since;
        }
    }

    /** For a statement that reads {@code tables} from {@code targets}. */
    ViewConflicts(
            TransactionServices services, Collection<ReadView> targets, TableSet tables, Collection<ReadView> all) {
        this.services = services;
        this.tables = tables;
        Set<ReadView> targeted = Set.copyOf(targets);
        for (ReadView other : all) {
            TableSet otherTables = targeted.contains(other) ? other.tables.plus(tables) : other.tables;
            for (ReadView read : otherTables.isEmpty() ? List.<ReadView>of() : targets) {
                boolean agreed = read.moment == other.moment
                        && read.moment.agreed.containsAll(tables)
                        && read.moment.agreed.containsAll(otherTables);
                if (!agreed && !read.shard.equals(other.shard) && !read.tables.containsAll(tables)) {
                    pairs.add(new Pair(read, other, otherTables));
                }
            }
        }
    }

    /** Never blocks. */
    boolean fromOwnCommits() {
        SnapshotGate gate = services.gate();
        return pairs.stream()
                .anyMatch(pair -> !gate.isSettledSince(pair.read().shard, pair.since())
                        || !gate.isSettledSince(pair.other().shard, pair.since())
                        || (gate.mayHaveChanged(pair.read().shard, tables, pair.since())
                                && gate.mayHaveChanged(pair.other().shard, pair.otherTables(), pair.since())));
    }

    /** Never blocks: whether {@link #fromOtherProxies} would have to ask the shards. */
    boolean mayComeFromOtherProxies() {
        return !unequalTallies().isEmpty();
    }

    /** A commit changes the tallies of all its tables on all its shards, so those of the new tables are enough. */
    boolean fromOtherProxies() {
        List<Pair> unequal = unequalTallies();
        Set<ReadView> views = unequal.stream()
                .flatMap(pair -> Stream.of(pair.read(), pair.other()))
                .collect(toSet());
        if (!views.stream().allMatch(view -> view.canBeAsked() && view.isProvenOpen)) {
            return true;
        }
        TallyReader reader = new TallyReader(services.keys());
        Map<Shard, Map<Long, Long>> byTable = reader.read(
                views.stream().map(view -> view.holder().connection()).toList(), tables);
        return unequal.stream()
                .anyMatch(pair -> reader.differ(
                        pair.read().shard,
                        byTable.get(pair.read().shard),
                        pair.other().shard,
                        byTable.get(pair.other().shard)));
    }

    private List<Pair> unequalTallies() {
        TallyReader reader = new TallyReader(services.keys());
        return pairs.stream()
                .filter(pair -> services.needsTallies(List.of(pair.read().shard, pair.other().shard), pair.since()))
                .filter(pair ->
                        reader.differ(pair.read().shard, pair.read().tallies, pair.other().shard, pair.other().tallies))
                .toList();
    }
}
