package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The plan of a write that one shard can't simply run. The kinds are listed from the cheapest to the costliest. */
public sealed interface WritePlan extends MultiShardPlan {
    /** An UPDATE or DELETE that each shard runs on its own rows. */
    record Scattered(Route route, SqlTemplate sql) implements WritePlan {}

    /** A write that runs unchanged on every copy of a reference table. */
    record Replicated(List<Copy> copies) implements WritePlan {
        public record Copy(List<Shard> shards, SqlTemplate sql) {}
    }

    /**
     * An INSERT whose rows are divided among their shards as written. Its text must give the value of every key.
     *
     * @param sql the statement, with a {@link Placeholders.ShardRows} for the rows
     * @param rows the rows after VALUES, or the assignments after SET
     * @param assigned the values of those assignments
     * @param columns the column of each cell of a row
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
     * An UPDATE or DELETE that the shards run, while the proxy reads the rows' keys before and after it to maintain
     * lookups and unique keys. It falls back to {@code otherwise} if a row changes its primary key or its shard.
     *
     * @param source what follows FROM in the query that finds and locks the rows
     */
    record OwnedVindex(
            WriteTarget target, Scattered write, SqlTemplate source, boolean deletes, OnWorkingCopies otherwise)
            implements WritePlan {
        /** With more rows the write falls back too, because their keys are held in memory. */
        public static final int MOST_ROWS = 500;
    }

    /** A write to tables of one shard, run there after exchanges have brought in the other tables that it reads. */
    record WithInput(Keyspace home, Shard shard, List<Step> inputs, SqlTemplate sql, boolean ignores)
            implements WritePlan {}

    /**
     * The fallback plan for any write: MySQL runs it on working copies, and the difference is applied to the shards.
     *
     * @param inputs the steps that bring the tables that it reads to the coordinator, a shard of {@code home}
     * @param bulk whether the new rows come from a query or a file, so that MySQL can't count them beforehand
     * @param computesKeys whether ON DUPLICATE KEY UPDATE can give a unique key a value that the dry run doesn't show
     * @param dryRun a dry run for copies without keys, which shows the key values that the statement would write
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
            @Nullable SqlTemplate dryRun,
            String reason)
            implements WritePlan {}

    /**
     * A table that the statement changes, and its working copy.
     *
     * @param copy the name of the working copy
     * @param partitions the PARTITION clause that new rows must satisfy, or ""
     * @param idle large columns that the statement neither reads, changes nor moves, which the copy can omit
     */
    record Written(
            WriteTarget target,
            String copy,
            String partitions,
            List<ColumnSchema> idle,
            @Nullable Candidates candidates) {}

    /**
     * The rows that an UPDATE or DELETE may change, which are loaded into the working copy.
     *
     * @param fetches the steps that fetch keys from other tables, for dynamic filters on these rows
     * @param source what follows FROM in the query that finds and locks the rows
     */
    record Candidates(List<Step> fetches, Route route, SqlTemplate source) {}

    enum Action {
        INSERT,
        UPDATE,
        DELETE
    }

    /** What happens to a row that duplicates a unique key. */
    enum Conflicts {
        FAIL,
        IGNORE,
        REPLACE,
        UPDATE
    }
}
