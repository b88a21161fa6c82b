package io.shardgate.integration.server;

import com.github.dockerjava.api.command.CreateContainerCmd;
import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Polling;
import java.time.Duration;
import java.util.List;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.utility.DockerImageName;

/** The official MySQL image, run by Testcontainers on a Docker engine whose ports appear on this machine. */
final class ContainerServer implements MysqlServer {
    private static final int MYSQL_PORT = 3306;
    private static final Duration START_LIMIT = Duration.ofMinutes(3);

    private final Endpoint endpoint = new Endpoint(Endpoint.LOOPBACK, Endpoint.freePort(), "root", "test-secret");
    private final String alias = "mysql-" + endpoint.port();
    private final GenericContainer<?> container = new GenericContainer<>(DockerImageName.parse("mysql:8.4.2"));

    ContainerServer(List<String> flags) {
        container
                .withEnv("MYSQL_ROOT_PASSWORD", endpoint.password())
                // Local servers have no named time zones either, and loading them is slow.
                .withEnv("MYSQL_INITDB_SKIP_TZINFO", "1")
                // The image's entry point puts mysqld before arguments that start with a dash.
                .withCommand(flags.toArray(String[]::new))
                .withNetwork(Network.SHARED)
                .withNetworkAliases(alias)
                .withExposedPorts(MYSQL_PORT)
                .withCreateContainerCmdModifier(this::fixHostPort)
                // The entry point first runs a temporary server, which reports port 0.
                .waitingFor(Wait.forLogMessage(".*ready for connections.*port: " + MYSQL_PORT + " .*", 1)
                        .withStartupTimeout(START_LIMIT))
                .start();
        awaitLogin();
    }

    /** Docker picks another random host port at each start, but keeps one that was asked for. */
    private void fixHostPort(CreateContainerCmd command) {
        Ports.Binding host = Ports.Binding.bindIpAndPort(endpoint.host(), endpoint.port());
        command.getHostConfig().withPortBindings(new PortBinding(host, ExposedPort.tcp(MYSQL_PORT)));
    }

    @Override
    public Endpoint endpoint() {
        return endpoint;
    }

    @Override
    public Endpoint endpointForPeers() {
        return new Endpoint(alias, MYSQL_PORT, endpoint.user(), endpoint.password());
    }

    /** Goes to Docker itself, because {@link GenericContainer#stop} also removes the container and its data. */
    @Override
    public void kill() {
        container.getDockerClient().killContainerCmd(container.getContainerId()).exec();
        if (!Polling.until(() -> !container.isRunning(), START_LIMIT)) {
            throw new IllegalStateException(alias + " survived SIGKILL");
        }
    }

    @Override
    public void restart() {
        container
                .getDockerClient()
                .startContainerCmd(container.getContainerId())
                .exec();
        awaitLogin();
    }

    @Override
    public void freeze() {
        container
                .getDockerClient()
                .pauseContainerCmd(container.getContainerId())
                .exec();
    }

    @Override
    public void thaw() {
        container
                .getDockerClient()
                .unpauseContainerCmd(container.getContainerId())
                .exec();
    }

    @Override
    public void close() {
        container.stop();
    }

    private void awaitLogin() {
        if (!Polling.until(endpoint::acceptsLogin, START_LIMIT)) {
            throw new IllegalStateException(alias + " accepts no login:\n" + container.getLogs());
        }
    }
}
