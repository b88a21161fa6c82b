package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.config.Config;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The option that names the configuration file. */
final class ConfigOption {
    @Option(
            names = {"-c", "--config"},
            required = true,
            paramLabel = "FILE",
            description = "The YAML configuration.")
    private Path file = Path.of("");

    Config load() {
        return Config.load(file);
    }
}
