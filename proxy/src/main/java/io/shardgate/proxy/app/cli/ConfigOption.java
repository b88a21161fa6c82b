package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.app.logging.Logging;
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

    /** Reads the file, and puts its log settings in force. */
    Config load() {
        Config config = read();
        Logging.apply(config.log());
        return config;
    }

    Config read() {
        return Config.load(file);
    }
}
