package io.shardgate.proxy.app.demo;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** The MySQL programs on this machine. */
public record MysqlInstallation(Path server) {
    private static final Path CACHE =
            Path.of(System.getenv().getOrDefault("HOME", System.getProperty("user.home")), ".cache", "shardgate");
    private static final Path PREFIX = CACHE.resolve("mysql-8.4");
    private static final Path CACHED_SERVER = PREFIX.resolve("bin/mysqld");
    /** A marker file that exists during installation, so that an interrupted installation is never used. */
    private static final Path UNFINISHED = CACHE.resolve("mysql-8.4.unfinished");

    private static final Pattern MAJOR_VERSION = Pattern.compile(" Ver (\\d+)\\.");

    /**
     * Takes $MYSQLD, else the cached installation, else a MySQL 8+ on PATH, else installs one from conda-forge.
     *
     * @return empty when there is neither a server nor a program to install one with
     */
    public static synchronized Optional<MysqlInstallation> findOrInstall() throws IOException {
        String chosen = System.getenv().getOrDefault("MYSQLD", "");
        if (!chosen.isEmpty()) {
            Path server = onPath(chosen).orElse(Path.of(chosen)).toAbsolutePath();
            if (!isProgram(server) || !isMysql8(server)) {
                throw new IOException("MYSQLD is " + chosen + ", which is not the mysqld program of MySQL 8 or newer");
            }
            return Optional.of(new MysqlInstallation(server));
        }
        if (isCached()) {
            return Optional.of(new MysqlInstallation(CACHED_SERVER));
        }
        Optional<Path> system = onPath("mysqld");
        if (system.isPresent() && isMysql8(system.get())) {
            return system.map(MysqlInstallation::new);
        }
        Optional<Path> installer = Stream.of("micromamba", "mamba", "conda")
                .flatMap(name -> onPath(name).stream())
                .findFirst();
        if (installer.isEmpty()) {
            return Optional.empty();
        }
        install(installer.get());
        return Optional.of(new MysqlInstallation(CACHED_SERVER));
    }

    /** The mysql client that came with the server. */
    public Path client() {
        return server.resolveSibling("mysql");
    }

    /** The start of a command line that runs the server on this data directory. */
    List<String> command(Path data) {
        List<String> command = new ArrayList<>(List.of(
                server.toString(),
                "--no-defaults",
                "--datadir=" + data,
                // Some builds default to utf8mb3.
                "--character-set-server=utf8mb4",
                "--collation-server=utf8mb4_0900_ai_ci"));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--user=root");
        }
        return command;
    }

    /** An initialised data directory to copy, made once for each server binary, as copying is ten times faster. */
    Path template() throws IOException {
        String build = server.toRealPath() + " " + Files.size(server) + " " + Files.getLastModifiedTime(server);
        Path template = CACHE.resolve("template-" + Integer.toHexString(build.hashCode()));
        exclusively(() -> {
            if (Files.exists(template)) {
                return;
            }
            try (Scratch scratch = new Scratch()) {
                Path data = scratch.directory(CACHE).resolve("data");
                List<String> command = command(data);
                command.addAll(List.of(
                        "--initialize-insecure",
                        "--loose-innodb-redo-log-capacity=8M",
                        "--tmpdir=" + data.getParent()));
                scratch.execute(command);
                // Without auto.cnf, each copy generates its own server UUID.
                Files.delete(data.resolve("auto.cnf"));
                scratch.run(() -> Files.move(data, template));
            }
        });
        return template;
    }

    static Optional<Path> onPath(String program) {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .map(directory -> Path.of(directory, program))
                .filter(MysqlInstallation::isProgram)
                .findFirst();
    }

    private static boolean isProgram(Path file) {
        return Files.isRegularFile(file) && Files.isExecutable(file);
    }

    private static boolean isCached() {
        return isProgram(CACHED_SERVER) && !Files.exists(UNFINISHED);
    }

    private static boolean isMysql8(Path server) throws IOException {
        try (Scratch scratch = new Scratch()) {
            String version = scratch.execute(List.of(server.toString(), "--version"));
            Matcher major = MAJOR_VERSION.matcher(version);
            return !version.contains("MariaDB") && major.find() && Integer.parseInt(major.group(1)) >= 8;
        }
    }

    private static void install(Path installer) throws IOException {
        exclusively(() -> {
            if (isCached()) {
                return;
            }
            LoggerFactory.getLogger(MysqlInstallation.class)
                    .info("Installing MySQL 8.4 from conda-forge into {}; this happens once", PREFIX);
            Files.writeString(UNFINISHED, "");
            Scratch.delete(PREFIX);
            try (Scratch scratch = new Scratch()) {
                scratch.execute(List.of(
                        installer.toString(),
                        "create",
                        "--yes",
                        "--prefix=" + PREFIX,
                        "--override-channels",
                        "--channel=conda-forge",
                        "mysql-server=8.4",
                        "mysql-client=8.4"));
            }
            Files.delete(UNFINISHED);
        });
    }

    /** Runs the step while other threads and processes are locked out of the cache directory. */
    private static synchronized void exclusively(Scratch.Step step) throws IOException {
        Files.createDirectories(CACHE);
        try (FileChannel lockFile = FileChannel.open(CACHE.resolve("lock"), CREATE, WRITE)) {
            lockFile.lock();
            step.run();
        }
    }
}
