package io.shardgate.proxy.app.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * Processes and directories that must not outlive this JVM. Each is created and registered for removal under one lock,
 * so a shutdown at any moment leaves nothing behind.
 */
final class Scratch implements AutoCloseable {
    private final Deque<Step> cleanUps = new ArrayDeque<>();
    private final Thread shutdownHook = new Thread(this::cleanUp, "scratch-clean-up");
    private boolean closed;

    Scratch() {
        Runtime.getRuntime().addShutdownHook(shutdownHook);
    }

    interface Step {
        void run() throws IOException;
    }

    /** Runs a short step that must not overlap the clean-up, such as filling a scratch directory. */
    synchronized void run(Step step) throws IOException {
        requireOpen();
        step.run();
    }

    /** Registers a clean-up. Clean-ups run in reverse order of registration. */
    synchronized void onClose(Step cleanUp) throws IOException {
        requireOpen();
        cleanUps.push(cleanUp);
    }

    synchronized Path directory() throws IOException {
        return directory(Path.of(System.getProperty("java.io.tmpdir")));
    }

    synchronized Path directory(Path parent) throws IOException {
        requireOpen();
        Path directory = Files.createTempDirectory(parent, "shardgate-");
        cleanUps.push(() -> delete(directory));
        return directory;
    }

    synchronized Process start(List<String> command, Path log) throws IOException {
        requireOpen();
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        cleanUps.push(() -> kill(process));
        return process;
    }

    /** Runs a command to its end and returns what it printed. */
    String execute(List<String> command) throws IOException {
        Path log = directory().resolve("output");
        if (start(command, log).onExit().join().exitValue() != 0) {
            throw new IOException(command.getFirst() + " failed:\n" + tail(log));
        }
        return read(log);
    }

    static String read(Path log) throws IOException {
        return new String(Files.readAllBytes(log), UTF_8);
    }

    static String tail(Path log) throws IOException {
        List<String> lines = read(log).lines().toList();
        return String.join("\n", lines.subList(Math.max(0, lines.size() - 10), lines.size()));
    }

    static void kill(Process process) {
        if (process.isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
            process.onExit().join();
        }
    }

    static void delete(Path directory) throws IOException {
        if (Files.exists(directory)) {
            try (Stream<Path> files = Files.walk(directory)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
    }

    /** Whether the JVM is shutting down, in which case failures are only side effects of the clean-up. */
    static boolean exiting() {
        try {
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException shutdownInProgress) {
            return true;
        }
    }

    @Override
    public void close() {
        cleanUp();
        try {
            Runtime.getRuntime().removeShutdownHook(shutdownHook);
        } catch (IllegalStateException shutdownInProgress) {
            // The hook can't be removed now, but it will find nothing left to do.
        }
    }

    private void requireOpen() throws IOException {
        if (closed) {
            throw new IOException("Already stopped");
        }
    }

    private synchronized void cleanUp() {
        closed = true;
        while (!cleanUps.isEmpty()) {
            try {
                cleanUps.pop().run();
            } catch (IOException | UncheckedIOException e) {
                LoggerFactory.getLogger(Scratch.class).warn("Could not clean up: {}", e.toString());
            }
        }
    }
}
