package io.shardgate.integration.execution;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ShardRestartTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("restarts", "thing")
                    .with("CREATE TABLE thing (id INT PRIMARY KEY)", "INSERT INTO thing VALUES (1), (3), (4)"))
            .onOwnServers(() -> List.of(Servers.start(), Servers.startDurable()));

    @Test
    void aSessionIsToldOfADeadShardAndCarriesOnWhenItIsBack(Twin twin) {
        String onVictim = "SELECT * FROM thing WHERE id = 4";
        MysqlServer victim = CLUSTER.shards("restarts").getLast().server();
        twin.assertSame(onVictim);

        victim.kill();
        assertThat(twin.ask(onVictim).failure().message()).contains("c0-");
        assertThat(twin.ask("SELECT * FROM thing").failed())
                .as("a part is not passed off as the whole")
                .isTrue();
        twin.assertSame("SELECT * FROM thing WHERE id = 1");

        victim.restart();
        assertThat(Polling.until(() -> !twin.ask("SELECT * FROM thing").failed(), Duration.ofSeconds(30)))
                .isTrue();
        twin.assertAllSame(onVictim, "SELECT * FROM thing");
    }
}
