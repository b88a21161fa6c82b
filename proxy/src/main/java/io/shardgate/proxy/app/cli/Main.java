package io.shardgate.proxy.app.cli;

import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.yaml.ConfigException;
import java.io.IOException;
import java.io.UncheckedIOException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code shardgate} program. */
@Command(
        name = "shardgate",
        description = "Makes many MySQL servers answer like one.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        subcommands = {
            DemoCommand.class,
            ServeCommand.class,
            CheckCommand.class,
            StatusCommand.class,
            AdoptCommand.class,
            InitCommand.class,
            VerifyCommand.class,
            LookupCommand.class
        })
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        HeapTrimmer.startIfAsked();
        CommandLine commandLine = new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler(Main::report);
        commandLine
                .getCommandSpec()
                .version("Shardgate " + Main.class.getPackage().getImplementationVersion());
        System.exit(commandLine.execute(arguments));
    }

    /** Failures that the user can mend get one message; only our own bugs get a stack trace. */
    private static int report(Exception failure, CommandLine commandLine, ParseResult parsed) throws Exception {
        int status = switch (failure) {
            case ConfigException mistake -> ExitCode.USAGE;
            case SqlError refused -> ExitCode.SOFTWARE;
            case IOException failed -> ExitCode.SOFTWARE;
            case UncheckedIOException failed -> ExitCode.SOFTWARE;
            default -> throw failure;
        };
        commandLine.getErr().println("shardgate: " + failure.getMessage());
        return status;
    }
}
