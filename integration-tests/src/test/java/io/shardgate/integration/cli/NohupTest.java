package io.shardgate.integration.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class NohupTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("detached"));

    @Test
    void aHangupReloadsUnderNohup() {
        ConfigFile config = CLUSTER.config();
        List<String> command = new ArrayList<>(List.of("nohup"));
        command.addAll(Launcher.command("serve", "--config", config.write().toString()));
        try (Program proxy = Program.start(command)) {
            proxy.awaitReady(config.listener()::acceptsLogin, Launcher.START_LIMIT);
            Program.signal(proxy.handle().pid(), "HUP");
            assertThat(Polling.until(() -> proxy.output().contains("Reloaded"), Duration.ofSeconds(30)))
                    .isTrue();
        }
    }
}
