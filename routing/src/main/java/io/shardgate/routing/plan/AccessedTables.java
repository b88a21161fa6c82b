package io.shardgate.routing.plan;

import io.shardgate.routing.semantics.catalog.Trigger;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.KeyspaceLookup;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The tables and other state that a statement uses, for the checks of locks, lookups and triggers.
 *
 * @param modifiedLookups the owned lookups whose entries the statement may change or delete
 * @param routines the stored functions and views through which it may run stored code
 * @param touchesSession whether it may read or change connection state in ways that its text doesn't show
 * @param settingHints the variables that its SET_VAR hints name, each with the hint comment
 */
public record AccessedTables(
        Set<Use> uses,
        @Nullable LockCalls lockCalls,
        List<KeyspaceLookup> modifiedLookups,
        List<Routine> routines,
        boolean touchesSession,
        Set<Firing> firings,
        Map<String, String> settingHints) {
    /** An INSERT, UPDATE or DELETE that the statement may perform on a table, firing that event's triggers. */
    public record Firing(TableName table, Trigger.Event event) {}

    public sealed interface Routine {
        /** A function that is not built into MySQL. */
        record Function(String name) implements Routine {}

        /** A view that calls a stored function, directly or through other views. */
        record View(TableName name) implements Routine {}
    }
    /**
     * A read or write of one table.
     *
     * @param opaque whether a view, trigger or routine may also use any other table of the keyspace
     */
    public record Use(TableName table, boolean write, boolean opaque) {
        /** A stored routine is assumed to write every table of its keyspace. */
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

    /**
     * A statement's calls of GET_LOCK and the other named-lock functions.
     *
     * @param names the first argument of each GET_LOCK
     * @param releasesAll whether the statement is just a call of RELEASE_ALL_LOCKS
     */
    public record LockCalls(List<Span> names, boolean releasesAll) {}

    public boolean namedLocks() {
        return lockCalls != null;
    }

    public AccessedTables with(LockCalls calls) {
        return new AccessedTables(uses, calls, modifiedLookups, routines, touchesSession, firings, settingHints);
    }
}
