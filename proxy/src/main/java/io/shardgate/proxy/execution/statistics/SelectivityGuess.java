package io.shardgate.proxy.execution.statistics;

import io.shardgate.routing.planner.statistics.ColumnStatistics;
import io.shardgate.routing.planner.statistics.TableStatistics;
import io.shardgate.routing.sql.lexer.Tokens;
import java.util.ArrayList;
import java.util.List;

/** Guesses the share of rows that meet a condition from the columns that it equates, without asking a shard. */
final class SelectivityGuess {
    private static final double UNKNOWN = 0.3;

    private SelectivityGuess() {}

    static double ofKey(TableStatistics table, List<String> columns) {
        double share = columns.stream()
                .flatMap(column -> table.column(column).stream())
                .mapToDouble(SelectivityGuess::ofOneValue)
                .reduce(1, (first, second) -> first * second);
        return Math.max(share, 1 / Math.max(1, table.rows()));
    }

    static double of(TableStatistics table, Tokens condition) {
        List<Double> shares = new ArrayList<>();
        int alternatives = 1;
        for (int index = 0; index < condition.count(); index++) {
            if (condition.is(index, "NOT")) {
                return UNKNOWN;
            }
            alternatives += condition.is(index, "OR") ? 1 : 0;
            if (index > 0 && condition.is(index, "=") && condition.isName(index - 1)) {
                table.column(condition.name(index - 1))
                        .map(SelectivityGuess::ofOneValue)
                        .ifPresent(shares::add);
            }
        }
        if (shares.size() < alternatives) {
            return UNKNOWN;
        }
        return alternatives == 1
                ? shares.stream().reduce(1.0, (first, second) -> first * second)
                : Math.min(1, shares.stream().reduce(0.0, Double::sum));
    }

    private static double ofOneValue(ColumnStatistics column) {
        return (1 - column.nullShare()) / Math.max(1, column.distinct());
    }
}
