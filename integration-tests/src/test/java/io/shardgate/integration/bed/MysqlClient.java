package io.shardgate.integration.bed;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.LocalServers;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.TemporaryFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The {@code mysql} command-line client. It prints rows without column names, unless an option says otherwise. */
public final class MysqlClient {
    private MysqlClient() {}

    public static Program.Exit run(Endpoint target, String script, String... options) {
        return run(target, script.getBytes(UTF_8), options);
    }

    public static Program.Exit run(Endpoint target, byte[] script, String... options) {
        List<String> command = command("mysql", target);
        command.addAll(List.of("--batch", "--skip-column-names"));
        command.addAll(List.of(options));
        return Program.run(command, script, Duration.ofMinutes(2));
    }

    /** Runs one of the programs that come with it, such as mysqldump. */
    public static Program.Exit runTool(String name, Endpoint target, String... options) {
        List<String> command = command(name, target);
        command.addAll(List.of(options));
        return Program.run(command, Duration.ofMinutes(2));
    }

    private static List<String> command(String name, Endpoint target) {
        // A password on the command line would put a warning into the output.
        Path account = TemporaryFiles.write(".cnf", "[client]\npassword=\"" + target.password() + "\"\n");
        return new ArrayList<>(List.of(
                LocalServers.installation().client().resolveSibling(name).toString(),
                "--defaults-file=" + account,
                "--protocol=TCP",
                "--host=" + target.host(),
                "--port=" + target.port(),
                "--user=" + target.user(),
                "--default-character-set=utf8mb4",
                "--get-server-public-key"));
    }
}
