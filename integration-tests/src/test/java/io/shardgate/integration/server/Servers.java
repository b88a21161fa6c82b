package io.shardgate.integration.server;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.testcontainers.DockerClientFactory;

/** Starts servers in containers when a Docker engine answers, else as local processes. {@code -Dmysql} overrides. */
public final class Servers {
    /** Stated in full, because the image and local builds differ in their defaults. */
    private static final List<String> COMMON_FLAGS = List.of(
            "--character-set-server=utf8mb4",
            "--collation-server=utf8mb4_0900_ai_ci",
            "--default-time-zone=+00:00",
            "--mysql-native-password=ON",
            "--performance-schema=ON",
            "--max-connections=1000",
            "--max-allowed-packet=64M");

    private static final AtomicInteger LAST_SERVER_ID = new AtomicInteger();

    private Servers() {}

    /** A server that trades durability for speed. The caller closes it. */
    public static MysqlServer start() {
        return start(List.of("--skip-log-bin", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF"));
    }

    /** A server with binary log, GTIDs and full durability, for crash and replication tests. The caller closes it. */
    public static MysqlServer startDurable() {
        MysqlServer server = start(List.of(
                "--log-bin=binlog",
                "--relay-log=relay",
                "--sync-binlog=1",
                "--innodb-flush-log-at-trx-commit=1",
                "--gtid-mode=ON",
                "--enforce-gtid-consistency=ON"));
        // Every server made its own account, so a replica must not replay that.
        server.endpoint().execute("", "RESET BINARY LOGS AND GTIDS");
        return server;
    }

    private static MysqlServer start(List<String> ownFlags) {
        List<String> flags = new ArrayList<>(COMMON_FLAGS);
        flags.add("--server-id=" + LAST_SERVER_ID.incrementAndGet());
        flags.addAll(ownFlags);
        boolean inContainer = useContainers();
        MysqlServer server = inContainer ? new ContainerServer(flags) : new LocalServer(flags);
        System.out.printf(
                "MySQL %s at %s, %s%n",
                server.endpoint().column("", "SELECT VERSION()").getFirst(),
                server.endpoint().address(),
                inContainer ? "in a container (Testcontainers)" : "as a local process");
        return server;
    }

    private static boolean useContainers() {
        String choice = System.getProperty("mysql", "auto");
        return switch (choice) {
            case "auto" -> Docker.ANSWERS;
            case "local" -> false;
            case "container" -> {
                if (!Docker.ANSWERS) {
                    throw new IllegalStateException("-Dmysql=container needs a Docker engine, and none answers");
                }
                yield true;
            }
            default -> throw new IllegalArgumentException("-Dmysql is auto, container or local, not " + choice);
        };
    }

    /** Asked once, and only when the answer matters. */
    private static final class Docker {
        static final boolean ANSWERS = DockerClientFactory.instance().isDockerAvailable();
    }
}
