package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.Location;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The result of the first planning pass, which is all that a single-shard statement needs. */
public sealed interface Plan {
    /**
     * Tier 1: the statement as written, used when its values route to one shard. For other values the planner makes a
     * {@link MultiShardPlan}.
     *
     * @param describedOn a shard that has the definitions of all the statement's tables, if there is such a shard
     * @param notes for each vindex hint, whether the plan uses it
     * @param joinHints why each join hint is unused if no rows are moved
     * @param pointRead present if the statement can be merged into one query with others of its shape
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
     * The statement is rewritten as {@code sql}, which is lexed and planned in its place.
     *
     * @param forUpdate whether the original has a FOR UPDATE that locks nothing, which {@code sql} may therefore lack
     */
    record Rewrite(SqlTemplate sql, String reason, List<Check> checks, boolean forUpdate)
            implements Plan, MultiShardPlan {
        /** SQL that a shard must first prepare without error, because the rewrite would hide a mistake in it. */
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
