package io.shardgate.integration.benchmark;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Short transactions on sysbench's table, as an ORM sends them: load some rows by key, save them, and commit.
 *
 * @param keys how many random rows each measured transaction has
 * @param besideCrossShard whether one more client runs 50 transactions of two rows a second, which are not measured
 */
record TransactionWorkload(String name, int keys, boolean besideCrossShard, int rows, boolean prepared)
        implements Workload {
    private static final int DEADLOCK = 1213;
    private static final Duration BACKGROUND_PAUSE = Duration.ofMillis(20);

    static Optional<Workload> named(String name, int rows, boolean prepared) {
        return Optional.ofNullable(
                switch (name) {
                    case "orm" -> new TransactionWorkload(name, 2, false, rows, prepared);
                    case "single_shard" -> new TransactionWorkload(name, 1, false, rows, prepared);
                    case "single_shard_beside_orm" -> new TransactionWorkload(name, 1, true, rows, prepared);
                    default -> null;
                });
    }

    @Override
    public String description() {
        return "%s transactions, %,d rows, %s".formatted(name, rows, prepared ? "prepared" : "text protocol");
    }

    @Override
    public Run run(Target target, int clients, Duration time) {
        LongAdder refused = new LongAdder();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            CompletableFuture<?> background = besideCrossShard
                    ? CompletableFuture.runAsync(
                            () -> repeat(target.forClient(0), 2, time, BACKGROUND_PAUSE, new LongAdder()), threads)
                    : CompletableFuture.completedFuture(true);
            List<CompletableFuture<double[]>> measured = IntStream.range(0, clients)
                    .mapToObj(client -> CompletableFuture.supplyAsync(
                            () -> repeat(target.forClient(client), keys, time, Duration.ZERO, refused), threads))
                    .toList();
            double[] millis = measured.stream()
                    .flatMapToDouble(client -> DoubleStream.of(client.join()))
                    .sorted()
                    .toArray();
            background.join();
            long queries = millis.length * (2L + 2L * keys);
            // Each client is always in a transaction, so the latencies add up to the time that the clients took.
            double seconds = DoubleStream.of(millis).sum() / clients / 1e3;
            return new Run(queries, queries / seconds, millis[millis.length * 99 / 100], refused.sum(), millis.length);
        }
    }

    /** Returns each transaction's latency, with its retries, in milliseconds. */
    private double[] repeat(Target target, int keyCount, Duration time, Duration interval, LongAdder refused) {
        DoubleStream.Builder millis = DoubleStream.builder();
        try (Client client = new Client(target, prepared)) {
            for (long end = System.nanoTime() + time.toNanos(); end - System.nanoTime() > 0; ) {
                long start = System.nanoTime();
                while (!commit(
                        client,
                        ThreadLocalRandom.current().ints(keyCount, 1, rows + 1).toArray())) {
                    refused.increment();
                }
                long took = System.nanoTime() - start;
                millis.add(took / 1e6);
                LockSupport.parkNanos(interval.toNanos() - took);
            }
            return millis.build().toArray();
        } catch (SQLException e) {
            throw new IllegalStateException(name + " through " + target.name() + ": " + e.getMessage(), e);
        }
    }

    /** False if the transaction was refused, and can be retried. */
    private static boolean commit(Client client, int[] ids) throws SQLException {
        try {
            client.execute("BEGIN");
            for (int id : ids) {
                requireOneRow(client.run("SELECT id, k, c, pad FROM sbtest1 WHERE id = ?", id));
            }
            for (int id : ids) {
                String value = Long.toString(ThreadLocalRandom.current().nextLong());
                requireOneRow(client.run("UPDATE sbtest1 SET c = ? WHERE id = ?", value, id));
            }
            client.execute("COMMIT");
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() != DEADLOCK) {
                throw e;
            }
            return false;
        }
    }

    private static void requireOneRow(long rows) throws SQLException {
        if (rows != 1) {
            throw new SQLException(rows + " rows in place of 1");
        }
    }
}
