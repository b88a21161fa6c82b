package io.shardgate.proxy.app.cli;

import io.shardgate.proxy.app.init.Layout;
import io.shardgate.proxy.app.init.Proposal;
import io.shardgate.proxy.app.init.SourceDatabase;
import io.shardgate.proxy.config.Address;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.yaml.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "init",
        description = "Proposes a config, vschema and schema for an existing MySQL database, which it only reads.")
final class InitCommand implements Callable<Integer> {
    @Mixin
    private SourceOptions from = new SourceOptions();

    @Option(names = "--shards", paramLabel = "N", description = "How many shards (${DEFAULT-VALUE}).")
    private int shards = 4;

    @Option(
            names = "--to",
            split = ",",
            paramLabel = "HOST:PORT",
            description = "The servers for the shards (the source's own).")
    private List<String> servers = new ArrayList<>();

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "Where the proxy will listen (${DEFAULT-VALUE}).")
    private String listen = "127.0.0.1:15306";

    @Option(names = "--out", paramLabel = "DIRECTORY", description = "Where the files go (the current directory).")
    private Path directory = Path.of("");

    @Override
    public Integer call() throws IOException {
        SourceDatabase source = from.source();
        Proposal proposal = Proposal.of(source, layout(source));
        List<Path> files = Lists.map(proposal.files().keySet(), directory::resolve);
        Lists.find(files, Files::exists).ifPresent(file -> {
            throw new ConfigException(file.toString(), "the file exists", "Remove it, or choose another --out.");
        });
        print("Tables", proposal.homes());
        print("Shardgate would refuse these, so schema.sql differs from the source", proposal.refusals());
        print("Worth knowing", proposal.cautions());
        Files.createDirectories(directory.toAbsolutePath());
        for (Map.Entry<String, String> file : proposal.files().entrySet()) {
            Files.writeString(directory.resolve(file.getKey()), file.getValue(), StandardOpenOption.CREATE_NEW);
        }
        print("Written", files);
        System.out.println("Review the vschema, then go on with docs/migration.md.");
        return ExitCode.OK;
    }

    private Layout layout(SourceDatabase source) {
        String keyspace = from.keyspace();
        try {
            List<Address> addresses = servers.isEmpty()
                    ? List.of(source.server().address())
                    : Lists.map(servers, SourceDatabase::address);
            return new Layout(keyspace, shards, addresses, listen);
        } catch (IllegalArgumentException e) {
            throw new ConfigException("init", String.valueOf(e.getMessage()), "See init --help.");
        }
    }

    private static void print(String heading, List<?> lines) {
        if (!lines.isEmpty()) {
            System.out.println(heading + ":");
            lines.forEach(line -> System.out.println("  " + line));
            System.out.println();
        }
    }
}
