package io.shardgate.integration.tpch;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.LocalServers;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.Resources;
import io.shardgate.proxy.app.demo.LocalMysql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The MySQL server that holds both the plain database and the shards. */
final class TpchServer {
    private static final Duration LIMIT = Duration.ofMinutes(5);

    private TpchServer() {}

    /** @param kept a data directory that outlives the run; it is made if it is missing */
    static Endpoint start(Resources resources, int bufferPoolMegabytes, @Nullable Path kept) throws IOException {
        List<String> flags = new ArrayList<>(List.of(
                "--tls-version=",
                "--skip-log-bin",
                "--local-infile=ON",
                "--innodb-flush-log-at-trx-commit=2",
                "--innodb-doublewrite=OFF",
                "--innodb-redo-log-capacity=512M",
                "--innodb-buffer-pool-size=" + bufferPoolMegabytes + "M",
                "--max-connections=1000"));
        if (kept != null) {
            initialize(kept);
            flags.add("--datadir=" + kept);
        }
        LocalMysql server = resources.add(LocalServers.start(flags));
        Endpoint account = LocalServers.createAccount(server.port());
        if (kept != null) {
            // A clean end spares the next run a recovery.
            resources.add(() -> {
                account.execute("", "SHUTDOWN");
                Polling.until(() -> ProcessHandle.of(server.pid()).isEmpty(), LIMIT);
            });
        }
        return account;
    }

    private static void initialize(Path data) throws IOException {
        if (!Files.exists(data)) {
            Files.createDirectories(data);
            Program.run(
                            List.of(
                                    LocalServers.installation().server().toString(),
                                    "--no-defaults",
                                    "--initialize-insecure",
                                    "--user=" + System.getProperty("user.name"),
                                    "--datadir=" + data),
                            LIMIT)
                    .successText();
        }
    }
}
