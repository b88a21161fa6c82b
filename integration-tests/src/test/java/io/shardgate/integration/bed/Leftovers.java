package io.shardgate.integration.bed;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.rig.OpenWork;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.proxy.app.Proxy;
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
        // Each on its own: on a slow machine, the background work of all is rarely between two questions at once.
        for (Proxy proxy : proxies) {
            assertGone(() -> borrowed(proxy.borrowedControlConnections(), "control connections"));
        }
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
        proxies.forEach(proxy -> found.addAll(borrowed(proxy.borrowedConnections(), "connections")));
        if (OpenBuffers.exist()) {
            found.add("unreleased Netty buffers");
        }
        return found;
    }

    private static List<String> borrowed(int count, String kind) {
        return count == 0 ? List.of() : List.of(count + " borrowed " + kind);
    }

    private static void assertGone(Supplier<List<String>> leftovers) {
        if (!Polling.until(() -> leftovers.get().isEmpty(), PATIENCE)) {
            List<String> left = leftovers.get();
            OpenBuffers.forget();
            assertThat(left).as("what the test left behind").isEmpty();
        }
    }
}
