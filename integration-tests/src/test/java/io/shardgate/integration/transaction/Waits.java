package io.shardgate.integration.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.rig.Polling;
import java.time.Duration;

/** Lets a test go on only once its statements are really waiting. */
final class Waits {
    private static final String WAITING = """
            SELECT REQUESTING_THREAD_ID FROM performance_schema.data_lock_waits
            UNION SELECT OWNER_THREAD_ID FROM performance_schema.metadata_locks WHERE LOCK_STATUS = 'PENDING'""";

    private Waits() {}

    static void await(Cluster cluster, int connections) {
        assertThat(Polling.until(
                        () -> cluster.shardServers().stream()
                                        .mapToInt(server -> server.endpoint()
                                                .column("", WAITING)
                                                .size())
                                        .sum()
                                >= connections,
                        Duration.ofSeconds(20)))
                .as("%d connections wait for locks", connections)
                .isTrue();
    }
}
