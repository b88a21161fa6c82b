package io.shardgate.routing.planner.write;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.analysis.Verdict;
import io.shardgate.routing.planner.exchange.ExchangePlanner;
import io.shardgate.routing.planner.exchange.PlannerInputs;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Chooses the cheapest plan for a write that gives MySQL's result and keeps keys and lookups consistent. */
public final class WritePlanner {

    private final Write write;
    private final BoundStatement statement;
    private final PlannerInputs inputs;

    private WritePlanner(BoundStatement statement, PlannerInputs inputs) {
        this.write = new Write(statement);
        this.statement = statement;
        this.inputs = inputs;
    }

    /** Why a write can't be sent unchanged to one shard, even if all its rows are on that shard. */
    public static Optional<String> obstacleToOneShard(BoundStatement statement) {
        return obstacle(new Write(statement));
    }

    /** The route of an INSERT's rows. It covers every shard if the text doesn't show their sharding keys. */
    public static Route routeOf(BoundStatement statement, Dml.Insert insert) {
        return Inserts.route(new Write(statement), insert);
    }

    public static MultiShardPlan plan(BoundStatement statement, PlannerInputs inputs) {
        return new WritePlanner(statement, inputs).plan();
    }

    private static Optional<String> obstacle(Write write) {
        return write.tables.stream()
                .flatMap(table -> write.obstacle(table).stream())
                .findFirst();
    }

    private MultiShardPlan plan() {
        if (write.tables.isEmpty()) {
            return withoutTarget();
        }
        if (write.tables.stream().anyMatch(table -> write.target(table).isReplicated())) {
            return Replication.plan(write).orElseGet(this::fallback);
        }
        if (statement.dml() instanceof Dml.Insert insert) {
            return Inserts.whyNotSplit(write, insert)
                    .map(this::fallback)
                    .orElseGet(() -> Inserts.split(
                            write, insert, onWorkingCopies("only MySQL can tell what some key's value is")));
        }
        Optional<String> obstacle = obstacle(write);
        return scattered()
                .then(scattered -> obstacle.isEmpty()
                        ? Verdict.<MultiShardPlan>yes(scattered)
                        : ownedVindex(scattered, obstacle.get()))
                .orElseGet(this::fallback);
    }

    /** The statement writes no known table, so it is sent to any shard for MySQL's own error. */
    private MultiShardPlan withoutTarget() {
        Keyspace home = statement.homeKeyspace().orElseThrow();
        return new WorkingCopyPlanner(write, home, inputs)
                .withInput(home.shards().getFirst());
    }

    private MultiShardPlan fallback(String reason) {
        // MySQL would not raise this error once the subquery reads a copy.
        write.readBySubquery().ifPresent(table -> {
            throw ErrorCode.UPDATE_TABLE_USED.error(table.name());
        });
        if (write.readsItsNewRows()) {
            throw ErrorCode.UNSUPPORTED.error(
                    "a subquery that would see the rows that its own INSERT has written so far, across shards");
        }
        Optional<Plan.Rewrite> rewrite = ExchangePlanner.prepare(statement)
                .or(() -> write.isSingleTable() ? Optional.empty() : LockSources.apply(statement));
        if (rewrite.isPresent()) {
            return rewrite.get();
        }
        List<Shard> shards = write.tables.stream()
                .flatMap(table -> table.stored().shards().stream())
                .distinct()
                .toList();
        return shards.size() == 1 && obstacle(write).isEmpty()
                ? new WorkingCopyPlanner(write, write.tables.getFirst().keyspace(), inputs).withInput(shards.getFirst())
                : onWorkingCopies(reason);
    }

    private WritePlan.OnWorkingCopies onWorkingCopies(String reason) {
        return new WorkingCopyPlanner(write, write.tables.getFirst().keyspace(), inputs).onWorkingCopies(reason);
    }

    private Verdict<WritePlan.Scattered> scattered() {
        if (write.isSequential()) {
            return Verdict.no("it carries values from row to row");
        }
        if (write.block.limit() != null) {
            return Verdict.no("its LIMIT counts rows of all shards");
        }
        if (!write.tables.stream().allMatch(BaseTable::isSharded)) {
            return Verdict.no("it writes a table of one shard");
        }
        return statement.colocation().joinedRows(write.block).then(partition -> {
            Splice splice = statement.shardText();
            Placeholders.ShardValues.splitList(partition.route(), splice);
            return Verdict.yes(new WritePlan.Scattered(partition.route(), splice.statement()));
        });
    }

    /** Only constants may be assigned to guarded columns, so that the order in which shards run can't matter. */
    private Verdict<MultiShardPlan> ownedVindex(WritePlan.Scattered scattered, String obstacle) {
        BaseTable table = write.tables.getFirst();
        WriteTarget target = write.target(table);
        boolean deletes = write.action() == WritePlan.Action.DELETE;
        Stream<Dml.Assignment> computed =
                write.assignments().stream().filter(assignment -> !(assignment.expr() instanceof Expr.Constant));
        if (!write.isSingleTable()
                || write.conflicts() != WritePlan.Conflicts.FAIL
                || write.bindings.nodes().anyMatch(Functions::isVolatile)
                || write.guardedChange(table, computed).isPresent()
                || !(deletes || table.schema().primaryKey().isPresent())
                || (!deletes && target.checkedKeys().stream().anyMatch(WriteTarget.UniqueKey::isFunctional))) {
            return Verdict.no(obstacle);
        }
        Splice text = statement.shardText();
        Query.Clause where = write.block.select().where();
        SqlTemplate source = SqlTemplate.of(
                text.text(table.source().span()),
                where == null ? SqlTemplate.EMPTY : text.text(where.span()),
                "LIMIT " + (WritePlan.OwnedVindex.MOST_ROWS + 1),
                Locking.FOR_UPDATE.sql());
        return Verdict.yes(new WritePlan.OwnedVindex(target, scattered, source, deletes, onWorkingCopies(obstacle)));
    }
}
