package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.app.init.SourceDatabase;
import io.shardgate.proxy.mysql.client.BackendTls;
import io.shardgate.vschema.yaml.ConfigException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name the source database of {@code init} and {@code verify}. */
final class SourceOptions {
    private static final String PASSWORD = "SOURCE_PASSWORD";

    @Option(
            names = "--from",
            required = true,
            paramLabel = "USER@HOST:PORT/DATABASE",
            description = "The source. Its password is read from the variable " + PASSWORD + ".")
    private String from = "";

    @Option(
            names = "--keyspace",
            paramLabel = "NAME",
            description = "The keyspace that takes it (the database's name).")
    private @Nullable String keyspace;

    @Option(
            names = "--ssl-mode",
            paramLabel = "MODE",
            description = "TLS to the source: ${COMPLETION-CANDIDATES} (PREFERRED).")
    private BackendTls.Mode sslMode = BackendTls.Mode.PREFERRED;

    @Option(
            names = "--ssl-ca",
            paramLabel = "FILE",
            description = "The authorities to verify the source against, as PEM.")
    private @Nullable Path authority;

    SourceDatabase source() {
        String password = System.getenv(PASSWORD);
        if (password == null) {
            throw new ConfigException(
                    "--from", "the variable " + PASSWORD + " is not set", "Export the source's password in it.");
        }
        try {
            return SourceDatabase.parse(from, password, new BackendTls(sslMode, authority));
        } catch (IllegalArgumentException e) {
            throw new ConfigException(
                    "--from", String.valueOf(e.getMessage()), "Write it like root@db.example.com:3306/shop.");
        }
    }

    String keyspace() {
        return keyspace != null ? keyspace : source().database();
    }
}
