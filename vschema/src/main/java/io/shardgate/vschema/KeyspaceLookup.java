package io.shardgate.vschema;

import java.util.List;

/** A lookup vindex, with the keyspace that defines it. */
public record KeyspaceLookup(Keyspace keyspace, LookupVindex vindex) {
    public List<Table> users() {
        return keyspace.tablesUsing(vindex);
    }
}
