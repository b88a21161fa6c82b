package io.shardgate.routing.planner;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Inline;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.route.Location;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import java.util.List;

/** Plans for a session that targets one shard: the statement runs there as written, whatever the vindexes say. */
final class TargetPlanner {
    private TargetPlanner() {}

    static Plan.Routed plan(BoundStatement statement, Shard shard) {
        VSchema vschema = statement.catalog().vschema();
        Keyspace keyspace = vschema.keyspace(shard.keyspace())
                .filter(found -> found.shards().contains(shard))
                .orElseThrow(
                        () -> ErrorCode.BAD_TARGET.error(shard, "the shard is no longer configured for this user"));
        List<String> ofTables = Lists.map(
                statement.bindings().tables(), table -> table.keyspace().name());
        for (String used : Lists.concat(ofTables, statement.functionKeyspaces())) {
            if (!used.equals(keyspace.name())) {
                throw ErrorCode.NOT_ON_ONE_SHARD.error(shard, "a statement on keyspace " + used);
            }
        }
        Effects effects = statement.dml() instanceof Dml.Insert
                ? statement.effects().generating(Effects.Ids.PERHAPS)
                : statement.effects();
        Location location = new Location(keyspace, List.of(new Route.Fixed(keyspace, shard)), null);
        AccessedTables accessed = FindAccessedTables.of(statement);
        return new Plan.Routed(
                location,
                statement.shardText().statement(),
                effects,
                shard,
                List.of("the session targets " + shard),
                List.of(),
                accessed,
                null,
                Inline.of(location, effects, accessed));
    }
}
