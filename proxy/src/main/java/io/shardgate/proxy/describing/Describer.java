package io.shardgate.proxy.describing;

import io.shardgate.proxy.exchange.OriginalColumns;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.protocol.StatementDescription;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.exchange.ExchangePlanner;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.planner.Planner;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Describes statements by preparing them on a shard. */
public final class Describer {
    private Describer() {}

    /** What preparing the statement on one MySQL would tell. */
    public static StatementDescription describe(Execution original) {
        Execution execution = Planning.rewritten(original);
        Plan.Routed plan = Planning.routed(execution);
        if (plan.describedOn() == null && plan.location().keyspace() != null) {
            return describeAcrossShards(execution).orElseGet(() -> undescribed(original.tokens()));
        }
        Shard shard = plan.describedOn() != null
                ? plan.describedOn()
                : execution.transactions().anyShard(execution.someKeyspace());
        Lease lease = execution.transactions().borrow(shard);
        StatementDescription description =
                lease.describe(execution.rendering().render(plan.sql(), shard).text());
        return new StatementDescription(
                description.parameters(),
                execution.answer().withOrigins(lease.names().columns(description.columns())),
                0);
    }

    /** No one shard has all its tables. A write has no columns to tell of. */
    private static Optional<StatementDescription> describeAcrossShards(Execution execution) {
        BoundStatement statement = Planner.bind(execution.tokens(), execution.planningContext());
        if (statement.effects().access() == Effects.Access.WRITE) {
            return Optional.empty();
        }
        Optional<Plan.Rewrite> rewrite = ExchangePlanner.prepare(statement);
        if (rewrite.isPresent()) {
            // A common table that is written out twice has its parameters twice.
            return describeAcrossShards(execution.derive(rewrite.get().sql(), execution.answer()))
                    .map(described -> new StatementDescription(
                            undescribed(execution.tokens()).parameters(), described.columns(), 0));
        }
        Keyspace home = statement.homeKeyspace().orElseThrow();
        Lease lease = execution.transactions().borrow(execution.transactions().anyShard(home));
        return Optional.of(
                OriginalColumns.describe(execution, ExchangePlanner.original(statement, home, List.of()), lease));
    }

    /** As many parameters as the text has, and no word on columns. */
    public static StatementDescription undescribed(Tokens tokens) {
        return new StatementDescription(
                Collections.nCopies(tokens.parameterCount(), StatementDescription.ANY_PARAMETER), List.of(), 0);
    }
}
