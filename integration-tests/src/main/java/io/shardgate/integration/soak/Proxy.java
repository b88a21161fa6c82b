package io.shardgate.integration.soak;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.FlakyLink;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.rig.TemporaryFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * A proxy that the launcher runs, with a relay of its own before each server. All proxies share one topology, and so
 * the servers' addresses. Each therefore gets a hosts file that resolves {@link #SERVER_HOST} to its own loopback
 * address, where its relays listen.
 */
final class Proxy {
    static final String SERVER_HOST = "mysql.localhost";

    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final AtomicInteger LAST_RUN = new AtomicInteger();

    private final Resources resources;
    private final ConfigFile config;
    private final Path file;
    private final String[] javaOptions;
    private final List<FlakyLink> links = new ArrayList<>();
    private final List<Program> processes = new CopyOnWriteArrayList<>();
    private volatile int run;

    Proxy(Resources resources, int number, ConfigFile config, List<Endpoint> servers, String javaOption) {
        this.resources = resources;
        this.config = config;
        file = config.write();
        String address = "127.0.0." + (2 + number);
        Path hosts = TemporaryFiles.write(".hosts", "%s %s%n127.0.0.1 localhost%n".formatted(address, SERVER_HOST));
        javaOptions = new String[] {javaOption, "-Djdk.net.hosts.file=" + hosts};
        try {
            for (Endpoint server : servers) {
                links.add(resources.add(new FlakyLink(new InetSocketAddress(address, server.port()), server)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns once a client can log in. The previous process must have ended. */
    void start() {
        run = LAST_RUN.incrementAndGet();
        processes.add(resources.add(Launcher.serve(file, endpoint(), javaOptions)));
    }

    /** Stops the process as an operator would. */
    void stop() {
        process().handle().destroy();
        process().awaitExit(PATIENCE.multipliedBy(2));
    }

    /** A number for the current process, which no other process of any proxy has. */
    int run() {
        return run;
    }

    Endpoint endpoint() {
        return config.listener();
    }

    Program process() {
        return processes.getLast();
    }

    /** In the order of the servers. */
    List<FlakyLink> links() {
        return links;
    }

    /** Returns once the proxy has taken the changed file. */
    void reloadWith(String key, Object value) {
        try {
            Files.copy(config.set(key, value).write(), file, StandardCopyOption.REPLACE_EXISTING);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        long before = logged("Reload").count();
        Program.signal(process().handle().pid(), "HUP");
        if (!Polling.until(() -> logged("Reload").count() > before, PATIENCE)) {
            throw new IllegalStateException("a reload did not end");
        }
    }

    /** The lines of all its processes that contain the text. */
    Stream<String> logged(String text) {
        return processes.stream().flatMap(process -> process.output().lines()).filter(line -> line.contains(text));
    }
}
