package io.shardgate.integration.bed;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.rig.OpenWork;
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

    private Leftovers() {}

    /** Waits a moment for all to be gone. */
    public static void assertNone(List<Proxy> proxies, List<MysqlServer> servers) {
        assertGone(() -> find(proxies, servers));
    }

    static void assertNoTransactions(List<MysqlServer> servers) {
        assertGone(() -> servers.stream()
                .flatMap(server -> OpenWork.transactions(server.endpoint()).stream())
                .toList());
    }

    static List<String> find(List<Proxy> proxies, List<MysqlServer> servers) {
        List<String> found = new ArrayList<>();
        for (MysqlServer server : servers) {
            found.addAll(OpenWork.transactions(server.endpoint()));
            found.addAll(OpenWork.temporaryTables(server.endpoint()));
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
