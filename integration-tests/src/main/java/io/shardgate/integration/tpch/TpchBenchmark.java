package io.shardgate.integration.tpch;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Medians;
import io.shardgate.integration.rig.Resources;
import io.shardgate.proxy.config.Config;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command behind {@code ./benchmark tpch}. It fails if any answer differs. */
@Command(
        name = "tpch",
        description = "Runs the TPC-H queries on one MySQL and through Shardgate on four shards, in turns.",
        showDefaultValues = true,
        sortOptions = false)
public final class TpchBenchmark implements Callable<Integer> {
    private static final String KEYSPACE = "tpch";
    private static final String PLAIN = "tpch_plain";
    private static final String LOADED = "tpch_loaded";
    private static final int SHARDS = 4;

    @Option(names = "--scale", description = "1 is six million line items.")
    double scale = 0.1;

    @Option(names = "--queries", split = ",", description = "Numbers from 1 to 22.")
    List<Integer> numbers = IntStream.rangeClosed(1, TpchQuery.COUNT).boxed().toList();

    @Option(names = "--rounds", description = "Measured runs of each query, after one that warms up.")
    int rounds = 3;

    @Option(names = "--explain", description = "Print VEXPLAIN ANALYZE for each query.")
    boolean explain;

    @Option(names = "--keep", paramLabel = "DIRECTORY", description = "Keep the loaded data there, for later runs.")
    @Nullable
    Path keep;

    @Option(names = "--buffer-pool", paramLabel = "MB", description = "By default, enough for both copies of the data.")
    @Nullable
    Integer bufferPool;

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    private record Times(double mysql, double shardgate) {}

    @Override
    public Integer call() throws IOException, SQLException {
        checkOptions();
        try (Resources resources = new Resources()) {
            int megabytes = Objects.requireNonNullElse(bufferPool, 256 + (int) (3500 * scale));
            Endpoint mysql = TpchServer.start(
                    resources,
                    megabytes,
                    keep == null ? null : keep.toAbsolutePath().resolve("scale-" + scale));
            ConfigFile config = load(mysql);
            resources.add(Launcher.serve(config));
            List<TpchQuery> queries = new ArrayList<>();
            for (int number : numbers) {
                TpchQuery query = TpchQuery.read(number);
                mysql.execute(PLAIN, query.setUp().toArray(String[]::new));
                config.listener().execute(KEYSPACE, query.setUp().toArray(String[]::new));
                queries.add(query);
            }
            System.out.printf(
                    "TPC-H at scale %s; %d shards on one MySQL %s with a %d MB buffer pool; %d cores; medians of %d rounds%n%n",
                    scale,
                    SHARDS,
                    mysql.column("", "SELECT VERSION()").getFirst(),
                    megabytes,
                    Runtime.getRuntime().availableProcessors(),
                    rounds);
            return report(
                    queries,
                    resources.add(mysql.connect(PLAIN, "socketTimeout=0")),
                    resources.add(config.listener().connect(KEYSPACE, "socketTimeout=0")));
        }
    }

    private void checkOptions() {
        if (!(scale >= 0.01 && scale <= 100)) {
            throw new IllegalArgumentException("--scale must be from 0.01 to 100, not " + scale);
        }
        if (numbers.stream().anyMatch(number -> number < 1 || number > TpchQuery.COUNT)) {
            throw new IllegalArgumentException("--queries must be from 1 to " + TpchQuery.COUNT + ", not " + numbers);
        }
        if (rounds < 1) {
            throw new IllegalArgumentException("--rounds must be at least 1, not " + rounds);
        }
    }

    private ConfigFile load(Endpoint mysql) {
        ConfigFile config = new ConfigFile(mysql);
        config.setVschema(KEYSPACE, TpchSchema.vschema());
        List<String> shards = ConfigFile.evenShards(SHARDS);
        IntStream.range(0, SHARDS)
                .forEach(index -> config.addShard(KEYSPACE, shards.get(index), mysql, KEYSPACE + "_" + index));
        if (!mysql.column("", "SHOW DATABASES").contains(LOADED)) {
            new TpchLoader(mysql, Config.load(config.write()).topology(), KEYSPACE, PLAIN).load(scale);
            mysql.execute("", "CREATE DATABASE " + LOADED);
        }
        return config;
    }

    private int report(List<TpchQuery> queries, Connection mysql, Connection shardgate) {
        System.out.printf("%-6s %10s %14s %8s%n", "query", "MySQL, s", "Shardgate, s", "ratio");
        List<Times> measured = new ArrayList<>();
        for (TpchQuery query : queries) {
            try {
                Times times = measure(query, mysql, shardgate);
                print("Q" + query.number(), times);
                if (explain) {
                    TpchQuery.run(shardgate, "VEXPLAIN ANALYZE " + query.sql())
                            .rows()
                            .forEach(row -> System.out.println("    " + String.join(" | ", row)));
                }
                measured.add(times);
            } catch (SQLException e) {
                System.out.printf("%-6s FAILED: %s%n", "Q" + query.number(), e.getMessage());
            }
        }
        print(
                "total",
                new Times(
                        measured.stream().mapToDouble(Times::mysql).sum(),
                        measured.stream().mapToDouble(Times::shardgate).sum()));
        System.out.printf("%n%d of %d queries gave MySQL's answer in every run%n", measured.size(), queries.size());
        return measured.size() == queries.size() ? 0 : 1;
    }

    private Times measure(TpchQuery query, Connection mysql, Connection shardgate) throws SQLException {
        List<Times> runs = new ArrayList<>();
        for (int round = 0; round <= rounds; round++) {
            TpchQuery.Result expected = TpchQuery.run(mysql, query.sql());
            TpchQuery.Result actual = TpchQuery.run(shardgate, query.sql());
            if (!query.agree(expected, actual)) {
                throw new SQLException(
                        "the answers differ: MySQL has " + outline(expected) + ", Shardgate " + outline(actual));
            }
            runs.add(new Times(expected.seconds(), actual.seconds()));
        }
        runs.removeFirst();
        return new Times(median(runs, Times::mysql), median(runs, Times::shardgate));
    }

    private static String outline(TpchQuery.Result result) {
        return result.rows().size() + " rows of " + result.names() + ", first "
                + result.rows().stream().limit(1).toList();
    }

    private static double median(List<Times> runs, ToDoubleFunction<Times> side) {
        return Medians.of(runs.stream().mapToDouble(side));
    }

    private static void print(String label, Times times) {
        System.out.printf(
                Locale.ROOT,
                "%-6s %10.3f %14.3f %8.2f%n",
                label,
                times.mysql(),
                times.shardgate(),
                times.shardgate() / times.mysql());
    }
}
