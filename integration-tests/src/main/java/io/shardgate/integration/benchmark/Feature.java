package io.shardgate.integration.benchmark;

import java.sql.SQLException;
import java.time.Duration;
import java.util.stream.DoubleStream;

/**
 * One thing that users do, repeated by one client.
 *
 * @param rows how many rows each run must give or change, so that a wrong answer can't pass for a fast one
 */
record Feature(String name, boolean prepared, long rows, Action action) implements Workload {
    interface Action {
        long run(Client client) throws SQLException;
    }

    Feature asPrepared() {
        return new Feature(name, true, rows, action);
    }

    @Override
    public String description() {
        return prepared ? name + ", prepared" : name;
    }

    @Override
    public Run run(Target target, int clients, Duration time) {
        DoubleStream.Builder millis = DoubleStream.builder();
        try (Client client = new Client(target, prepared)) {
            long start = System.nanoTime();
            long now = start;
            while (now - start < time.toNanos()) {
                long before = now;
                long actual = action.run(client);
                now = System.nanoTime();
                millis.add((now - before) / 1e6);
                if (actual != rows) {
                    throw new SQLException(actual + " rows in place of " + rows);
                }
            }
            double[] sorted = millis.build().sorted().toArray();
            return new Run(
                    sorted.length,
                    sorted.length * 1e9 / (now - start),
                    sorted[sorted.length * 99 / 100],
                    0,
                    sorted.length);
        } catch (SQLException e) {
            throw new IllegalStateException(description() + " through " + target.name() + ": " + e.getMessage(), e);
        }
    }
}
