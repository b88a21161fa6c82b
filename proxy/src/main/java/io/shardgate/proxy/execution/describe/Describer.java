package io.shardgate.proxy.execution.describe;

import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.exchange.OriginalColumns;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.Planner;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.exchange.ExchangePlanner;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Describes statements by preparing them on a shard. */
public final class Describer {
    private Describer() {}

    /** What preparing the statement on one MySQL would tell. */
    public static StatementDescription describe(StatementContext original) {
        StatementContext context = Planning.rewritten(original);
        Plan.Routed plan = Planning.routed(context);
        if (plan.describedOn() == null && plan.location().keyspace() != null) {
            return describeAcrossShards(context).orElseGet(() -> undescribed(original.tokens()));
        }
        Shard shard = plan.describedOn() != null
                ? plan.describedOn()
                : context.transactions().anyShard(context.someKeyspace());
        ShardConnection connection = context.borrow(shard);
        StatementDescription description = context.describe(plan.sql(), connection);
        return new StatementDescription(
                description.parameters(),
                context.answer().withOrigins(connection.names().columns(description.columns())),
                0);
    }

    /** For a statement whose tables aren't all on one shard. Empty for a write, which has no result columns. */
    private static Optional<StatementDescription> describeAcrossShards(StatementContext context) {
        BoundStatement statement = Planner.bind(context.tokens(), context.planningContext());
        if (statement.effects().access() == Effects.Access.WRITE) {
            return Optional.empty();
        }
        Optional<Plan.Rewrite> rewrite = ExchangePlanner.prepare(statement);
        if (rewrite.isPresent()) {
            // A common table expression that is inlined twice repeats its parameters.
            return describeAcrossShards(context.derive(rewrite.get().sql(), context.answer()))
                    .map(described -> new StatementDescription(
                            undescribed(context.tokens()).parameters(), described.columns(), 0));
        }
        Keyspace home = statement.homeKeyspace().orElseThrow();
        ShardConnection connection = context.borrow(context.transactions().anyShard(home));
        return Optional.of(
                OriginalColumns.describe(context, ExchangePlanner.original(statement, home, List.of()), connection));
    }

    /** A description with the text's number of parameters, and no columns. */
    public static StatementDescription undescribed(Tokens tokens) {
        return new StatementDescription(
                Collections.nCopies(tokens.parameterCount(), StatementDescription.ANY_PARAMETER), List.of(), 0);
    }
}
