package io.shardgate.integration.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A child process whose output is kept. It never outlives this JVM, unless that is killed outright. */
public final class Program implements AutoCloseable {
    /** How a program ended. The output holds standard output and standard error together. */
    public record Exit(int status, byte[] output) {
        public String text() {
            return new String(output, UTF_8);
        }

        /** The output of a program that had to succeed. */
        public String successText() {
            if (status != 0) {
                throw new IllegalStateException("Exit status " + status + ":\n" + text());
            }
            return text();
        }
    }

    private final String name;
    private final Path log;
    private final Process process;
    private final Thread exitHook = new Thread(this::kill);

    private Program(ProcessBuilder builder) throws IOException {
        name = builder.command().getFirst();
        log = TemporaryFiles.write(".log", "");
        process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    }

    public static Program start(List<String> command) {
        return start(new ProcessBuilder(command));
    }

    public static Program start(ProcessBuilder builder) {
        try {
            Program program = new Program(builder);
            Runtime.getRuntime().addShutdownHook(program.exitHook);
            return program;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Exit run(List<String> command, Duration limit) {
        return run(command, new byte[0], limit);
    }

    public static Exit run(List<String> command, byte[] input, Duration limit) {
        try (Program program = start(command)) {
            try (OutputStream standardInput = program.process.getOutputStream()) {
                standardInput.write(input);
            } catch (IOException e) {
                throw new UncheckedIOException(program.name + " left its input unread:\n" + program.output(), e);
            }
            return program.awaitExit(limit);
        }
    }

    /** Sends a signal that Java has no method for, such as STOP or CONT. */
    public static void signal(long pid, String signal) {
        run(List.of("sh", "-c", "kill -" + signal + " " + pid), Duration.ofSeconds(10))
                .successText();
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    /** Empty on systems without Linux's /proc. */
    public OptionalLong peakResidentMegabytes() {
        try (Stream<String> status = Files.lines(Path.of("/proc", Long.toString(process.pid()), "status"))) {
            return status.filter(line -> line.startsWith("VmHWM:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) >> 10)
                    .findFirst();
        } catch (IOException noProc) {
            return OptionalLong.empty();
        }
    }

    public String output() {
        return new String(outputBytes(), UTF_8);
    }

    /** Waits for the condition, and gives up at once when the program ends. */
    public void awaitReady(BooleanSupplier ready, Duration limit) {
        if (!Polling.until(() -> !process.isAlive() || ready.getAsBoolean(), limit) || !process.isAlive()) {
            close();
            throw new IllegalStateException(name + " did not become ready:\n" + output());
        }
    }

    public Exit awaitExit(Duration limit) {
        try {
            if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new IllegalStateException(name + " still runs after " + limit + ":\n" + output());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
        return new Exit(process.exitValue(), outputBytes());
    }

    /** SIGKILL, to the program and all that it started. */
    public void kill() {
        List<ProcessHandle> family =
                Stream.concat(Stream.of(handle()), process.descendants()).toList();
        family.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }

    @Override
    public void close() {
        kill();
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException exiting) {
            // The hook finds nothing left to do.
        }
    }

    private byte[] outputBytes() {
        try {
            return Files.readAllBytes(log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
