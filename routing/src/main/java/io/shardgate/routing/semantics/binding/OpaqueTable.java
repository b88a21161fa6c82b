package io.shardgate.routing.semantics.binding;

import java.util.List;

/** A relation with no stored rows to route: JSON_TABLE, a system table, or a recursive CTE inside its own body. */
public final class OpaqueTable extends Relation {
    OpaqueTable(String name, List<String> columnNames) {
        super(name, columnNames);
    }
}
