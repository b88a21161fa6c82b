package io.shardgate.routing.planner;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.plan.Inline;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.route.Location;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.analysis.Colocation;
import io.shardgate.routing.planner.exchange.ExchangePlanner;
import io.shardgate.routing.planner.write.WritePlanner;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tier 1: finds the routes that tell, from a statement's values, whether one shard has all its rows. */
final class RoutePlanner {
    private final BoundStatement statement;
    private final Colocation colocation;
    private final Splice splice;
    private final Set<Route> routes = new LinkedHashSet<>();
    private final Set<Block> visited = new HashSet<>();

    private RoutePlanner(BoundStatement statement) {
        this.statement = statement;
        this.colocation = statement.colocation();
        this.splice = statement.shardText();
    }

    static Plan.Routed plan(BoundStatement statement) {
        RoutePlanner planner = new RoutePlanner(statement);
        Location location = planner.locate();
        Shard describedOn = Optional.ofNullable(location.keyspace())
                .flatMap(statement::shardWithAllTables)
                .orElse(null);
        List<String> notes = HintNotes.of(statement);
        List<ExchangePlan.HintNote> joinHints = ExchangePlanner.hintsWithoutExchange(statement);
        AccessedTables accessed = FindAccessedTables.of(statement);
        return new Plan.Routed(
                location,
                planner.splice.statement(),
                statement.effects(),
                describedOn,
                notes,
                joinHints,
                accessed,
                FindPointRead.in(statement).orElse(null),
                joinHints.isEmpty() ? Inline.of(location, statement.effects(), accessed) : Inline.NEVER);
    }

    private Location locate() {
        Keyspace keyspace = keyspace();
        if (keyspace == null) {
            return new Location(null, List.of(), null);
        }
        RefuseRelevance.check(statement);
        Optional<String> obstacle = Stream.concat(
                        foreignTables(keyspace).map(table -> table + " is in another keyspace than " + keyspace),
                        WritePlanner.obstacleToOneShard(statement).stream())
                .findFirst();
        refuseStoredFunctions(keyspace, obstacle.isPresent());
        if (obstacle.isPresent()) {
            return new Location(keyspace, List.of(), obstacle.get());
        }
        Bindings bindings = statement.bindings();
        if (statement.dml() instanceof Dml.Insert insert) {
            routes.add(WritePlanner.routeOf(statement, insert));
            bindings.root().arms().getFirst().subqueries().forEach(this::addRoutes);
            bindings.insertedQuery().ifPresent(this::addRoutes);
        } else {
            addRoutes(bindings.root());
        }
        if (routes.isEmpty() && statement.effects().access() != Effects.Access.READ) {
            // Locking reads of a reference table must all use the same copy, or their locks would never conflict.
            routes.add(Route.firstShard(keyspace));
        }
        return new Location(keyspace, List.copyOf(routes), null);
    }

    /** The keyspace of the statement's tables, else of its stored functions, else of the session. */
    private @Nullable Keyspace keyspace() {
        VSchema vschema = statement.catalog().vschema();
        return statement
                .homeKeyspace()
                .or(() -> statement.functionKeyspaces().stream()
                        .findFirst()
                        .map(name -> vschema.keyspace(name).orElseThrow(() -> ErrorCode.UNKNOWN_DATABASE.error(name))))
                .or(() -> Optional.ofNullable(statement.sessionKeyspace()).flatMap(vschema::keyspace))
                .orElse(null);
    }

    private Stream<BaseTable> foreignTables(Keyspace keyspace) {
        return statement.bindings().tables().stream()
                .filter(table -> !table.keyspace().equals(keyspace));
    }

    private void refuseStoredFunctions(Keyspace keyspace, boolean multiShard) {
        for (String owner : statement.functionKeyspaces()) {
            if (multiShard || keyspace.sharded() || !owner.equals(keyspace.name())) {
                throw ErrorCode.UNSUPPORTED.error("a stored function outside one unsharded keyspace");
            }
        }
    }

    private void addRoutes(BoundQuery query) {
        query.blocks().filter(visited::add).flatMap(Block::inputs).forEach(this::addRoutes);
    }

    private void addRoutes(Relation relation) {
        Optional<Route> route = colocation.route(relation);
        route.ifPresent(routes::add);
        if (route.isEmpty() && relation instanceof QueryTable table) {
            addRoutes(table.query());
        }
    }
}
