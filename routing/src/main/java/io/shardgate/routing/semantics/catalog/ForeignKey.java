package io.shardgate.routing.semantics.catalog;

import io.shardgate.vschema.TableName;
import java.util.List;

/** A foreign key. A parent outside every keyspace has its database's name as keyspace. */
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

        /** Whether it can only refuse a change to the parent, and never changes the child. */
        public boolean isPassive() {
            return this == RESTRICT || this == NO_ACTION;
        }
    }
}
