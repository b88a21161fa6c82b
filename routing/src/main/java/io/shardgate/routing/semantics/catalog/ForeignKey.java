package io.shardgate.routing.semantics.catalog;

import io.shardgate.vschema.TableName;
import java.util.List;

/** A foreign key. If the parent is outside every keyspace, its database's name stands in for the keyspace. */
public record ForeignKey(
        String name, List<String> columns, TableName parent, List<String> parentColumns, Rule onUpdate, Rule onDelete) {
    public ForeignKey {
        columns = List.copyOf(columns);
        parentColumns = List.copyOf(parentColumns);
    }

    public enum Rule {
        RESTRICT,
        NO_ACTION,
        CASCADE,
        SET_NULL,
        SET_DEFAULT;

        /** Whether the rule only refuses changes to the parent, and never changes the child. */
        public boolean isPassive() {
            return this == RESTRICT || this == NO_ACTION;
        }
    }
}
