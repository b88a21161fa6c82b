package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.Location;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The first answer of the planner, which is all that a statement on one shard needs. */
public sealed interface Plan {
    /**
     * Tier 1: the statement as written, when its values put everything on one shard. Otherwise the planner is asked
     * again, for a {@link MultiShardPlan}.
     *
     * @param describedOn a shard that has all its tables' definitions, if it has tables and any shard does
     * @param notes what became of each vindex hint
     * @param joinHints what becomes of each join hint unless rows are moved
     * @param pointRead present when it can share a query with others of its shape
     */
    record Routed(
            Location location,
            SqlTemplate sql,
            Effects effects,
            @Nullable Shard describedOn,
            List<String> notes,
            List<ExchangePlan.HintNote> joinHints,
            AccessedTables accessed,
            @Nullable PointRead pointRead,
            Inline inline)
            implements Plan {}

    /**
     * The statement stands for another, which is planned in its place.
     *
     * @param forUpdate whether it has a FOR UPDATE that the other may lack, as it locks nothing
     */
    record Rewrite(SqlTemplate sql, String reason, List<Check> checks, boolean forUpdate)
            implements Plan, MultiShardPlan {
        /** SQL that a shard must be able to prepare, as the new statement would hide a mistake in it. */
        public record Check(Shard shard, SqlTemplate sql) {}

        public Rewrite(SqlTemplate sql, String reason) {
            this(sql, reason, List.of(), false);
        }

        public static Optional<Rewrite> ifChanged(Splice splice, String reason) {
            SqlTemplate sql = splice.statement();
            return sql.equals(SqlTemplate.UNCHANGED) ? Optional.empty() : Optional.of(new Rewrite(sql, reason));
        }
    }
}
