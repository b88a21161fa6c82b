package io.shardgate.integration.soak;

import io.shardgate.proxy.app.demo.LocalMysql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;

/** The harm that is done during a run. */
final class Faults {
    private static final Duration KILL_INTERVAL = Duration.ofMillis(500);
    private static final Duration RELOAD_INTERVAL = Duration.ofSeconds(17);
    private static final Duration SHORTEST_OUTAGE_INTERVAL = Duration.ofSeconds(25);
    private static final int OUTAGES = 16;
    private static final Duration DOWNTIME = Duration.ofSeconds(2);

    /** Longer than the default {@code control.silence_timeout}. */
    private static final Duration FREEZE = Duration.ofSeconds(13);

    /** Deadlock or moved snapshot, unknown outcome, interrupted. */
    private static final Set<Integer> EXPECTED_NUMBERS = Set.of(1213, 1180, 1317);

    private static final Pattern SHARD_TROUBLE = Pattern.compile("[Ss]hards? \\[?" + Stage.KEYSPACE + "/");
    private static final int GENERAL_ERROR = 1105;
    private static final int UNKNOWN_CONNECTION = 1094;

    private final Stage stage;
    private final List<Worker> workers;
    private final Tally tally;
    private final Random random = new Random(0);
    private int reloads;
    private int outages;

    Faults(Stage stage, List<Worker> workers, Tally tally) {
        this.stage = stage;
        this.workers = workers;
        this.tally = tally;
    }

    static boolean explain(SQLException error, boolean killedByClient) {
        return switch (error.getErrorCode()) {
            case 0 -> killedByClient;
            case GENERAL_ERROR -> SHARD_TROUBLE.matcher(error.getMessage()).find();
            default -> EXPECTED_NUMBERS.contains(error.getErrorCode());
        };
    }

    void addTo(Schedule schedule, Duration length) {
        schedule.every(KILL_INTERVAL, this::killAClient);
        schedule.every(RELOAD_INTERVAL, this::reload);
        schedule.every(Collections.max(List.of(SHORTEST_OUTAGE_INTERVAL, length.dividedBy(OUTAGES))), this::outage);
    }

    /** Waits a moment for a client that is at work, as most are idle at any one time. */
    private void killAClient() {
        String what = random.nextInt(4) == 0 ? "KILL CONNECTION" : "KILL QUERY";
        Worker victim = workers.get(random.nextInt(workers.size()));
        try (Connection connection = victim.proxy().endpoint().connect("");
                Statement statement = connection.createStatement()) {
            statement.execute(what + " " + victim.awaitBusy(KILL_INTERVAL, what.endsWith("CONNECTION")));
            tally.count("fault: " + what);
        } catch (SQLException e) {
            if (e.getErrorCode() != UNKNOWN_CONNECTION) {
                throw new IllegalStateException(what + " failed: " + e.getMessage(), e);
            }
        }
    }

    /** The proxies take turns. Every second reload of a proxy replaces its pools. */
    private void reload() {
        int turn = reloads++;
        stage.proxyOf(turn).reloadWith("pool.size", 64 - (turn / stage.proxies().size() + 1) / 2 % 2);
        tally.count("fault: reload");
    }

    private void outage() {
        LocalMysql server = stage.servers().get(outages % 2);
        if (outages++ % 3 == 1) {
            Outages.freeze(server.pid(), FREEZE);
            tally.count("fault: server frozen");
            return;
        }
        Outages.crash(server, DOWNTIME);
        tally.count("fault: server killed");
    }
}
