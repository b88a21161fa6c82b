package io.shardgate.routing.plan;

import io.shardgate.routing.semantics.catalog.Trigger;
import io.shardgate.vschema.KeyspaceLookup;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a statement touches, as far as locks and lookups care.
 *
 * @param namedLocks whether it calls GET_LOCK or one of its kin
 * @param modifiedLookups the owned lookups whose entries it may change or delete
 * @param routines where it may run stored code
 * @param touchesSession whether it may read or change its connection's state in ways that its own text doesn't show
 * @param settingHints the variables that its SET_VAR hints name, each with the hint comment
 */
public record AccessedTables(
        Set<Use> uses,
        boolean namedLocks,
        List<KeyspaceLookup> modifiedLookups,
        List<Routine> routines,
        boolean touchesSession,
        Set<Firing> firings,
        Map<String, String> settingHints) {
    /** A kind of change that it may make to a table's rows, which would fire the triggers for it. */
    public record Firing(TableName table, Trigger.Event event) {}

    public sealed interface Routine {
        /** One that MySQL hasn't built in. */
        record Function(String name) implements Routine {}

        /** One that calls such a function, itself or through other views. */
        record View(TableName name) implements Routine {}
    }
    /**
     * A read or write of one table.
     *
     * @param opaque whether a view, trigger or routine may lead on to any other table of the keyspace
     */
    public record Use(TableName table, boolean write, boolean opaque) {
        /** The use that a routine makes of its keyspace. */
        public static Use ofRoutine(String keyspace) {
            return new Use(new TableName(keyspace, ""), true, true);
        }

        public boolean conflictsWith(Use other) {
            boolean overlaps = (opaque || other.opaque)
                    ? table.keyspace().equals(other.table.keyspace())
                    : table.equals(other.table);
            return overlaps && (write || other.write);
        }
    }

    public AccessedTables {
        uses = Set.copyOf(uses);
    }

    public AccessedTables withNamedLocks() {
        return new AccessedTables(uses, true, modifiedLookups, routines, touchesSession, firings, settingHints);
    }
}
