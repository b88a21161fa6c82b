package io.shardgate.routing.semantics.binding;

import java.util.List;

/** Rows that come from no stored table directly: JSON_TABLE, or a recursive common table seen from its own body. */
public final class OpaqueTable extends Relation {
    OpaqueTable(String name, List<String> columnNames) {
        super(name, columnNames);
    }
}
