package io.shardgate.integration.bed;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.proxy.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** What a test must not leave behind: buffers, borrowed connections, transactions and temporary tables. */
public final class Leftovers {
    /** Cleanup goes on in the background after a client has its answer, or has left. */
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    /** Lists those made by CREATE TEMPORARY TABLE, and not MySQL's own. */
    private static final String TEMPORARY_TABLES =
            "SELECT CONCAT('a temporary table of ', N_COLS - 3, ' columns') FROM information_schema.INNODB_TEMP_TABLE_INFO";

    private Leftovers() {}

    /** Waits a moment for all to be gone. */
    public static void assertNone(List<Proxy> proxies, List<MysqlServer> servers) {
        assertGone(() -> find(proxies, servers));
    }

    static void assertNoTransactions(List<MysqlServer> servers) {
        assertGone(() -> servers.stream()
                .flatMap(server -> OpenTransactions.on(server).stream())
                .toList());
    }

    static List<String> find(List<Proxy> proxies, List<MysqlServer> servers) {
        List<String> found = new ArrayList<>();
        for (MysqlServer server : servers) {
            found.addAll(OpenTransactions.on(server));
            found.addAll(server.endpoint().column("", TEMPORARY_TABLES));
        }
        int borrowed = proxies.stream().mapToInt(Proxy::borrowedConnections).sum();
        if (borrowed > 0) {
            found.add(borrowed + " borrowed connections");
        }
        if (OpenBuffers.exist()) {
            found.add("unreleased Netty buffers");
        }
        return found;
    }

    private static void assertGone(Supplier<List<String>> leftovers) {
        if (!Polling.until(() -> leftovers.get().isEmpty(), PATIENCE)) {
            List<String> left = leftovers.get();
            OpenBuffers.forget();
            assertThat(left).as("what the test left behind").isEmpty();
        }
    }
}
