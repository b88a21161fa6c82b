package io.shardgate.integration.rig;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Runs {@code ./shardgate} as a user would. The system property {@code shardgate.launcher} holds its path. */
public final class Launcher {
    /** Long enough for the launcher to build a missing jar first. */
    public static final Duration START_LIMIT = Duration.ofMinutes(5);

    private Launcher() {}

    public static List<String> command(String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(System.getProperty("shardgate.launcher", "./shardgate"));
        command.addAll(List.of(arguments));
        return command;
    }

    /** Returns once a client can log in. The Java options are added to the inherited {@code JAVA_OPTS}. */
    public static Program serve(ConfigFile config, String... javaOptions) {
        return serve(config.write(), config.listener(), javaOptions);
    }

    /** As above, from a file that the caller may change for a reload. */
    public static Program serve(Path config, Endpoint listener, String... javaOptions) {
        ProcessBuilder builder = new ProcessBuilder(command("serve", "--config", config.toString()));
        builder.environment().merge("JAVA_OPTS", String.join(" ", javaOptions), (old, added) -> old + " " + added);
        Program proxy = Program.start(builder);
        proxy.awaitReady(listener::acceptsLogin, START_LIMIT);
        return proxy;
    }
}
