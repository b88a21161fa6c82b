package io.shardgate.proxy.fuzz;

import io.shardgate.proxy.mysql.server.ParameterChecks;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** Our parsers, each with what must hold for any input, and well-formed inputs to start from. */
public enum FuzzTarget {
    FRAMES(PacketChecks::frames, PacketChecks.FRAMES),
    LOGIN(PacketChecks::login, PacketChecks.LOGINS),
    PARAMETERS(ParameterChecks::parameters, ParameterChecks.EXECUTES),
    REPLIES(PacketChecks::replies, PacketChecks.REPLIES),
    LEXER(SqlChecks::lexer, SqlChecks.STATEMENTS),
    HINTS(SqlChecks::hints, SqlChecks.HINTS),
    STATEMENTS(SqlChecks::statements, SqlChecks.STATEMENTS);

    private static FuzzTarget fuzzed;

    @SuppressWarnings("ImmutableEnumChecker") // A reference to a static method.
    private final Consumer<byte[]> check;

    @SuppressWarnings("ImmutableEnumChecker") // Only ever copied.
    final List<byte[]> seeds;

    FuzzTarget(Consumer<byte[]> check, List<byte[]> seeds) {
        this.check = check;
        this.seeds = seeds;
    }

    /** A parser may refuse its input with an error for the client. Any other exception is a fault. */
    boolean accepts(byte[] input) {
        try {
            check.accept(input);
            return true;
        } catch (SqlError refusal) {
            if (refusal.kind() == ErrorCode.Kind.BUG) {
                throw new AssertionError(refusal);
            }
            return false;
        }
    }

    /** Jazzer's first call. The arguments are a target's name and the directory of its corpus. */
    public static void fuzzerInitialize(String[] arguments) throws IOException {
        fuzzed = valueOf(arguments[0].toUpperCase(Locale.ROOT));
        for (int index = 0; index < fuzzed.seeds.size(); index++) {
            Files.write(Path.of(arguments[1], "seed-" + index), fuzzed.seeds.get(index));
            // Loading and instrumenting the classes mustn't count as a slow input.
            fuzzed.accepts(fuzzed.seeds.get(index));
        }
    }

    public static void fuzzerTestOneInput(byte[] input) {
        fuzzed.accepts(input);
    }
}
