package io.shardgate.routing.plan.route;

import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.range.Destination;
import java.util.BitSet;

/** A vindex on a table's columns, ready to map their values. */
public record VindexKey(Keyspace keyspace, String table, ColumnVindex vindex, KeyMapper mapper) {
    BitSet shardsOf(Destination destination) {
        return keyspace.shardsOf(destination);
    }

    @Override
    public String toString() {
        return "vindex %s on %s(%s)".formatted(vindex.name(), table, String.join(", ", vindex.columns()));
    }
}
