package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The plan of a write that one shard can't simply run. The kinds are listed from the cheapest to the dearest. */
public sealed interface WritePlan extends MultiShardPlan {
    /** An UPDATE or DELETE of which each shard does its own part. */
    record Scattered(Route route, SqlTemplate sql) implements WritePlan {}

    /** A write that every copy of a reference table gets whole. */
    record Replicated(List<Copy> copies) implements WritePlan {
        public record Copy(List<Shard> shards, SqlTemplate sql) {}
    }

    /**
     * An INSERT whose rows go to their shards as the client wrote them, when the text tells all that must be known.
     *
     * @param sql with a {@link Placeholders.ShardRows} for the rows
     * @param rows the rows after VALUES, or the assignments after SET
     * @param assigned the values of those assignments
     * @param columns those that the cells of a row are for
     */
    record SplitInsert(
            WriteTarget target,
            Conflicts conflicts,
            SqlTemplate sql,
            Span rows,
            List<Span> assigned,
            List<ColumnSchema> columns,
            OnWorkingCopies otherwise)
            implements WritePlan {}

    /**
     * An UPDATE or DELETE that the shards run between two looks at the guarded columns of its rows. It serves
     * unless a row turns out to have changed its primary key or its shard.
     *
     * @param source what follows FROM in the query that finds and locks the rows
     */
    record OwnedVindex(
            WriteTarget target, Scattered write, SqlTemplate source, boolean deletes, OnWorkingCopies otherwise)
            implements WritePlan {
        /** The keys of this many rows are held in memory. */
        public static final int MOST_ROWS = 500;
    }

    /** A write to tables of one shard, run there once what it reads has been brought to it. */
    record WithInput(Keyspace home, Shard shard, List<Step> inputs, SqlTemplate sql, boolean ignores)
            implements WritePlan {}

    /**
     * The floor, which serves any write: MySQL runs it on working copies, and the difference is written back.
     *
     * @param inputs bring what it reads to the coordinator, a shard of {@code home}
     * @param bulk whether a query or a file gives the new rows, so that MySQL can't count them beforehand
     * @param computesKeys whether ON DUPLICATE KEY UPDATE can give a unique key a value that the rehearsal doesn't show
     * @param rehearsal the statement in a form that shows, on copies without keys, which key values it tries to write
     * @param reason why no cheaper plan serves
     */
    record OnWorkingCopies(
            Keyspace home,
            List<Step> inputs,
            List<Written> tables,
            Action action,
            Conflicts conflicts,
            boolean ignores,
            boolean bulk,
            boolean computesKeys,
            SqlTemplate sql,
            @Nullable SqlTemplate rehearsal,
            String reason)
            implements WritePlan {}

    /**
     * A table that the statement changes, and its working copy.
     *
     * @param copy the name of the working copy
     * @param partitions the PARTITION clause that new rows must satisfy, or nothing
     * @param idle large columns that the statement neither reads, changes nor moves
     */
    record Written(
            WriteTarget target,
            String copy,
            String partitions,
            List<ColumnSchema> idle,
            @Nullable Candidates candidates) {}

    /**
     * The rows that an UPDATE or DELETE can touch.
     *
     * @param probes fetch the keys of other tables that narrow them
     * @param source what follows FROM in the query that finds and locks them
     */
    record Candidates(List<Step> probes, Route route, SqlTemplate source) {}

    enum Action {
        INSERT,
        UPDATE,
        DELETE
    }

    /** What becomes of a row whose unique key is taken. */
    enum Conflicts {
        FAIL,
        IGNORE,
        REPLACE,
        UPDATE
    }
}
