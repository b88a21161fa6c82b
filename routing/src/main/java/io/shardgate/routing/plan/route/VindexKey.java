package io.shardgate.routing.plan.route;

import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.FunctionalVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.range.Destination;
import java.util.BitSet;
import java.util.List;

/** A vindex on a table's columns, ready to map their values. */
public record VindexKey(Keyspace keyspace, String table, ColumnVindex vindex, KeyMapper mapper) {
    BitSet shardsOf(Destination destination) {
        return keyspace.shardsOf(destination);
    }

    @Override
    public String toString() {
        return "vindex %s on %s(%s)".formatted(vindex.name(), table, String.join(", ", vindex.columns()));
    }

    /** The functional vindexes of a table that a statement calls {@code alias}, the primary first. */
    public static List<VindexKey> functional(StoredTable stored, String alias) {
        return stored.table().columnVindexes().stream()
                .filter(vindex -> vindex.vindex() instanceof FunctionalVindex)
                .map(vindex -> new VindexKey(stored.keyspace(), alias, vindex, stored.mapper(vindex)))
                .toList();
    }
}
