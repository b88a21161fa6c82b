package io.shardgate.routing.planner;

import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Inline;
import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.route.Location;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.Keyspace;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Sends GET_LOCK and the other named-lock functions to the one shard on which all proxies keep named locks. */
final class NamedLockPlanner {
    private NamedLockPlanner() {}

    static Optional<Plan> plan(BoundStatement statement) {
        Stream<Expr> nodes = statement.bindings().nodes();
        List<Expr> calls = nodes.filter(node -> Functions.isOneOf(node, Functions.NAMED_LOCKS))
                .toList();
        if (calls.isEmpty()
                || statement.effects().has(Effects.Trait.USES_TABLES)
                || !statement.functionKeyspaces().isEmpty()) {
            return Optional.empty();
        }
        Splice splice = statement.clientText();
        for (Expr call : calls) {
            if (Functions.is(call, "IS_USED_LOCK")) {
                // Map the shard's connection id to the client's. Another proxy's gets an id above 2^32.
                Span holder = call.span();
                splice.replace(
                        holder,
                        "CAST(CASE",
                        holder,
                        "WHEN 0 THEN 0",
                        new Placeholders.LockHolders(),
                        "ELSE",
                        holder,
                        "+ 4294967296 END AS UNSIGNED)");
            }
        }
        List<Span> names = calls.stream()
                .filter(call -> Functions.is(call, "GET_LOCK"))
                .flatMap(call -> call.children().stream().limit(1).map(Expr::span))
                .toList();
        boolean releasesAll = statement.tokens().is(1, "RELEASE_ALL_LOCKS")
                && statement.tokens().count() == 4;
        Keyspace keyspace = statement.catalog().vschema().firstKeyspace();
        Location location = new Location(keyspace, List.of(Route.firstShard(keyspace)), null);
        return Optional.of(new Plan.Routed(
                location,
                splice.statement(),
                statement.effects(),
                keyspace.shards().getFirst(),
                List.of(),
                List.of(),
                FindAccessedTables.of(statement).with(new AccessedTables.LockCalls(names, releasesAll)),
                null,
                Inline.NEVER));
    }
}
