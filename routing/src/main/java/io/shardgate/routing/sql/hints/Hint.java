package io.shardgate.routing.sql.hints;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One of Shardgate's hints. Names are as written, without their quotes. */
public sealed interface Hint {
    /** As the client wrote it. */
    String text();

    /** {@code [schema.]name[@block]} */
    record TableReference(
            @Nullable String schema, String name, @Nullable String block) {}

    /** {@code block} is null for the block in which the hint is written. */
    record Move(String text, Kind kind, @Nullable String block, List<TableReference> tables) implements Hint {
        public enum Kind {
            MAPJOIN,
            BROADCAST,
            REDISTRIBUTE
        }
    }

    record BlockName(String text, String name) implements Hint {}

    /**
     * Some keys are hot.
     *
     * @param tables one input, or several for the result of their join
     * @param values groups without repeats, each with a literal for every column. A literal is {@code NULL}, or ASCII
     *     SQL that reads the same in every character set and sql_mode.
     */
    record Skew(
            String text,
            @Nullable String block,
            List<TableReference> tables,
            List<String> columns,
            List<List<String>> values)
            implements Hint {}

    record Malformed(String text, String reason) implements Hint {}
}
