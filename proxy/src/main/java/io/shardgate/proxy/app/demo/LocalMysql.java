package io.shardgate.proxy.app.demo;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * A throwaway mysqld on a free loopback port, where {@code root} has no password. Closing it, or the JVM's exit, ends
 * the process and deletes its data.
 */
public final class LocalMysql implements AutoCloseable {
    public static final String HOST = "127.0.0.1";

    private static final Duration START_TIMEOUT = Duration.ofMinutes(2);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(25);

    private final Scratch scratch;
    private final int port;
    private final List<String> command;
    private final Path log;
    private volatile Process process;

    private LocalMysql(Scratch scratch, MysqlInstallation installation, List<String> flags) throws IOException {
        this.scratch = scratch;
        Path template = installation.template();
        Path directory = scratch.directory();
        Path data = directory.resolve("data");
        scratch.run(() -> copy(template, data));
        port = freePort();
        log = directory.resolve("mysqld.log");
        command = installation.command(data);
        command.addAll(List.of(
                "--bind-address=" + HOST,
                "--port=" + port,
                // Relative to the data directory, as a socket's path may be only about 100 bytes long.
                "--socket=mysqld.sock",
                "--tmpdir=" + directory,
                "--secure-file-priv=NULL",
                "--loose-mysqlx=OFF"));
        command.addAll(flags);
        process = scratch.start(command, log);
        awaitReady();
    }

    /** Returns once the server accepts connections. Several threads may start servers at once. */
    public static LocalMysql start(MysqlInstallation installation, List<String> flags) throws IOException {
        Scratch scratch = new Scratch();
        try {
            return new LocalMysql(scratch, installation, flags);
        } catch (IOException | RuntimeException e) {
            scratch.close();
            throw e;
        }
    }

    public int port() {
        return port;
    }

    public long pid() {
        return process.pid();
    }

    /** Crashes the server with SIGKILL, keeping its data. */
    public void kill() {
        Scratch.kill(process);
    }

    /** Kills the server if it runs, and starts it again with the same port, flags and data. */
    public void restart() throws IOException {
        kill();
        process = scratch.start(command, log);
        awaitReady();
    }

    @Override
    public void close() {
        scratch.close();
    }

    private void awaitReady() throws IOException {
        Instant deadline = Instant.now().plus(START_TIMEOUT);
        // Watch the log rather than the port, on which some other server could be answering.
        while (!Scratch.read(log).contains(": ready for connections")) {
            if (!process.isAlive() || Instant.now().isAfter(deadline)) {
                throw new IOException("mysqld did not start:\n" + Scratch.tail(log));
            }
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        }
    }

    static int freePort() throws IOException {
        return tryPort(0);
    }

    /** Binds the port for a moment and returns it; 0 stands for any free one. */
    static int tryPort(int port) throws IOException {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getAllByName(HOST)[0])) {
            return socket.getLocalPort();
        }
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                Files.copy(file, to.resolve(from.relativize(file)));
            }
        }
    }
}
