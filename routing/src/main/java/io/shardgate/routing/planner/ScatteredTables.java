package io.shardgate.routing.planner;

import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.vschema.TableName;
import java.util.List;

/** Finds the tables that a statement reads on every shard, because it has no condition on a vindex. */
final class ScatteredTables {
    private ScatteredTables() {}

    static List<TableName> of(BoundStatement statement) {
        List<BaseTable> tables = statement.bindings().tables();
        // Skip an INSERT's target, whose rows are routed by their own values.
        return tables.stream()
                .skip(statement.dml() instanceof Dml.Insert ? 1 : 0)
                .filter(table -> table.stored().shards().size() > 1)
                .filter(table -> statement
                        .colocation()
                        .route(table)
                        .filter(route -> route.rank() == Route.Rank.SCATTER)
                        .isPresent())
                .map(table -> table.stored().name())
                .distinct()
                .toList();
    }
}
