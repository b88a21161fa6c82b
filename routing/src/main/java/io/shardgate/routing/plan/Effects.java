package io.shardgate.routing.plan;

import java.util.List;
import java.util.Set;

/**
 * What a statement does besides giving its answer.
 *
 * @param assignedVariables the user variables that it may set, in lower case
 * @param generatesIds whether MySQL's own AUTO_INCREMENT numbers its rows
 */
public record Effects(
        Access access,
        List<String> assignedVariables,
        Ids generatesIds,
        Set<Trait> traits,
        RowMovement movement,
        Visibility visibility) {
    public enum Trait {
        /** Reads or writes a table, and so belongs to the open transaction. */
        USES_TABLES,
        /** Calls LAST_INSERT_ID(expr). */
        SETS_INSERT_ID,
        /** Has SQL_CALC_FOUND_ROWS. */
        COUNTS_ROWS,
        /** Needs all shards to agree on the time. */
        READS_CLOCK,
        /** Is a locking read that may read other tables without locking them. */
        MIXES_READS,
        /** Is a write whose triggers have a SELECT or run a routine, which may open the transaction's snapshot. */
        TRIGGERS_QUERIES,
        /** Has INTERSECT or EXCEPT. */
        SUBTRACTS,
        /** Has one SELECT keyword, which is its first word. */
        SINGLE_SELECT,
        /** Has NOWAIT, SKIP LOCKED or OF, or is a locking read with a subquery, whose rows it may not lock. */
        LOCKS_SELECTIVELY,
        /** Has a join, a derived table or a LIMIT, so MySQL may never evaluate its conditions on some rows. */
        SKIPS_ROWS
    }

    public enum Access {
        READ,
        SHARED_LOCK,
        EXCLUSIVE_LOCK,
        WRITE
    }

    public enum Ids {
        NEVER,
        /** So the reply's insert id is also LAST_INSERT_ID(). */
        ALWAYS,
        /** The reply's insert id may be one that the client gave, or that of an updated row. */
        PERHAPS
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public Effects generating(Ids ids) {
        return new Effects(access, assignedVariables, ids, traits, movement, visibility);
    }

    public boolean leavesInsertId() {
        return has(Trait.SETS_INSERT_ID) || generatesIds == Ids.PERHAPS;
    }

    /** Whether the session must fetch something from the connection before giving it up. */
    public boolean leavesState() {
        return !assignedVariables.isEmpty() || leavesInsertId() || has(Trait.COUNTS_ROWS);
    }
}
