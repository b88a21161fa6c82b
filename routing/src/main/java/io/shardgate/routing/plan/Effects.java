package io.shardgate.routing.plan;

import java.util.List;

/**
 * What a statement does besides giving its answer.
 *
 * @param assignedVariables the user variables that it may set, in lower case
 * @param setsInsertId whether it calls LAST_INSERT_ID(expr)
 * @param generatesIds whether MySQL's own AUTO_INCREMENT numbers its rows
 * @param countsRows whether it has SQL_CALC_FOUND_ROWS
 * @param readsClock whether all shards must agree on the time
 * @param mixesReads whether it is a locking read that may read other tables without locking them
 * @param usesTables whether it reads or writes any table, and so belongs to the open transaction
 */
public record Effects(
        Access access,
        List<String> assignedVariables,
        boolean setsInsertId,
        Ids generatesIds,
        boolean countsRows,
        boolean readsClock,
        boolean mixesReads,
        boolean usesTables,
        RowMovement movement) {
    /** For a statement that has no sharded table. */
    public Effects(
            Access access,
            List<String> assignedVariables,
            boolean setsInsertId,
            Ids generatesIds,
            boolean countsRows,
            boolean readsClock,
            boolean mixesReads,
            boolean usesTables) {
        this(
                access,
                assignedVariables,
                setsInsertId,
                generatesIds,
                countsRows,
                readsClock,
                mixesReads,
                usesTables,
                RowMovement.NONE);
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

    public Effects generating(Ids ids) {
        return new Effects(
                access, assignedVariables, setsInsertId, ids, countsRows, readsClock, mixesReads, usesTables, movement);
    }

    public boolean leavesInsertId() {
        return setsInsertId || generatesIds == Ids.PERHAPS;
    }

    /** Whether the session must fetch something from the connection before giving it up. */
    public boolean leavesState() {
        return !assignedVariables.isEmpty() || leavesInsertId() || countsRows;
    }
}
