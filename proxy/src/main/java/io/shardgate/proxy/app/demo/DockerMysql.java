package io.shardgate.proxy.app.demo;

import static io.shardgate.proxy.app.demo.LocalMysql.HOST;

import io.shardgate.proxy.cluster.jdbc.SqlScript;
import io.shardgate.proxy.config.Address;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** A throwaway MySQL container, for machines that have no mysqld and nothing to install one with. */
final class DockerMysql {
    private static final String IMAGE = "mysql:8.4";
    private static final Duration START_TIMEOUT = Duration.ofMinutes(3);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

    private DockerMysql() {}

    /** Returns once root can log in. The container is removed when {@code scratch} closes. */
    static Address start(Scratch scratch, String rootPassword, List<String> flags)
            throws IOException, InterruptedException {
        if (MysqlInstallation.onPath("docker").isEmpty()) {
            throw new IOException(
                    "found no MySQL 8 server. Set MYSQLD to one, or install micromamba, mamba, conda or Docker.");
        }
        if (scratch.execute(List.of("docker", "images", "--quiet", IMAGE)).isBlank()) {
            scratch.execute(List.of("docker", "pull", "--quiet", IMAGE));
        }
        String name = "shardgate-demo-" + UUID.randomUUID();
        Address address = new Address(HOST, LocalMysql.freePort());
        List<String> command = new ArrayList<>(List.of(
                "docker",
                "run",
                "--detach",
                "--name=" + name,
                "--publish=" + address + ":3306",
                "--env=MYSQL_ROOT_PASSWORD=" + rootPassword,
                IMAGE));
        command.addAll(flags);
        scratch.onClose(() -> remove(name));
        // Under the scratch lock, or a shutdown could remove the container before it exists.
        scratch.run(() -> scratch.execute(command));
        awaitLogin(address, rootPassword);
        return address;
    }

    private static void awaitLogin(Address address, String rootPassword) throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(START_TIMEOUT);
        while (true) {
            try {
                SqlScript.run(address, "root", rootPassword, List.of());
                return;
            } catch (IOException e) {
                if (Instant.now().isAfter(deadline)) {
                    throw new IOException("the MySQL container did not start: " + e.getMessage(), e);
                }
                Thread.sleep(POLL_INTERVAL);
            }
        }
    }

    private static void remove(String name) throws IOException {
        new ProcessBuilder("docker", "rm", "--force", "--volumes", name)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start()
                .onExit()
                .join();
    }
}
