package io.shardgate.proxy.execution.statistics;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Rendering;
import io.shardgate.routing.plan.route.ByValues;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.statistics.Statistics;
import io.shardgate.routing.planner.statistics.TableStatistics;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The statistics for planning one execution of a statement. Conditions are estimated with its actual values. */
public record StatementStatistics(
        StatisticsStore store,
        ShardPools shards,
        SessionState session,
        Rendering rendering,
        @Nullable List<Parameter> parameters)
        implements Statistics {
    /** For a table of at most this many rows, a bad guess costs less than a query to measure selectivity. */
    private static final double SMALL_TABLE = 1000;

    @Override
    public TableStatistics of(TableName table) {
        return store.of(table);
    }

    @Override
    public double matchingRows(TableName table, String alias, Route route, SqlTemplate condition) {
        return store.profile(table)
                .map(profile -> matchingRows(profile, alias, route, condition))
                .orElse(0.0);
    }

    private double matchingRows(TableProfile profile, String alias, Route route, SqlTemplate condition) {
        TableStatistics statistics = profile.statistics();
        if (condition.parts().isEmpty()) {
            return statistics.rows();
        }
        if (route instanceof ByValues values && route.rank() == Route.Rank.UNIQUE_VALUE) {
            return statistics.rows()
                    * SelectivityGuess.ofKey(statistics, values.key().vindex().columns());
        }
        // A reference table is sampled on one shard, which needn't be the one that the route names.
        List<Shard> targets = profile.shards().size() == 1
                ? List.copyOf(profile.shards().keySet())
                : route.targets(rendering.arguments());
        ToDoubleFunction<Shard> rowsOn =
                shard -> requireNonNull(profile.shards().get(shard)).rows();
        Shard fullest = targets.stream().max(Comparator.comparingDouble(rowsOn)).orElseThrow();
        OptionalDouble share =
                statistics.rows() <= SMALL_TABLE ? OptionalDouble.empty() : measure(profile, alias, condition, fullest);
        if (share.isPresent()) {
            return targets.stream().mapToDouble(rowsOn).sum() * share.getAsDouble();
        }
        byte[] sql = rendering.render(condition, fullest).text();
        return statistics.rows() * SelectivityGuess.of(statistics, Lexer.lex(sql, 0, sql.length, session.dialect()));
    }

    /** Uses a separate connection, as even EXPLAIN may read a row, which would open the transaction's snapshot. */
    private OptionalDouble measure(TableProfile profile, String alias, SqlTemplate condition, Shard shard) {
        ShardConnection connection = null;
        try {
            connection = shards.acquire(shard, session, true).use(session.settings());
            return OptionalDouble.of(
                    new SelectivityMeter(connection, rendering, parameters, profile, alias).share(condition));
        } catch (SqlError | NumberFormatException leftToTheStatement) {
            return OptionalDouble.empty();
        } finally {
            if (connection != null) {
                connection.release();
            }
        }
    }
}
