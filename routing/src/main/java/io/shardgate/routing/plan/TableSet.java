package io.shardgate.routing.plan;

import io.shardgate.vschema.TableName;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;

/** Some stored tables, or all of them where a view, trigger or routine may lead anywhere. */
public record TableSet(Set<TableName> names, boolean all) {
    public static final TableSet NONE = new TableSet(Set.of(), false);
    public static final TableSet ALL = new TableSet(Set.of(), true);

    public TableSet {
        names = Set.copyOf(names);
    }

    public static TableSet of(TableName... names) {
        return new TableSet(Set.of(names), false);
    }

    public boolean isEmpty() {
        return !all && names.isEmpty();
    }

    public boolean overlaps(TableSet other) {
        return !isEmpty() && !other.isEmpty() && (all || other.all || !Collections.disjoint(names, other.names));
    }

    public boolean mayBeIn(String keyspace) {
        return all || names.stream().anyMatch(table -> table.keyspace().equals(keyspace));
    }

    public boolean containsAll(TableSet other) {
        return all || (!other.all && names.containsAll(other.names));
    }

    public TableSet plus(TableSet other) {
        if (containsAll(other)) {
            return this;
        }
        if (other.containsAll(this)) {
            return other;
        }
        Set<TableName> both = new HashSet<>(names);
        both.addAll(other.names);
        return new TableSet(both, false);
    }
}
