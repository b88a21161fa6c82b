package io.shardgate.routing.sql.hints;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One of Shardgate's own hints, such as MAPJOIN or SKEW. Names are as written, without their quotes. */
public sealed interface Hint {
    /** The hint as the client wrote it. */
    String text();

    /** {@code [schema.]name[@block]} */
    record TableReference(
            @Nullable String schema, String name, @Nullable String block) {}

    /** A hint on how to move a join's input. {@code block} is null for the block that contains the hint. */
    record Move(String text, Kind kind, @Nullable String block, List<TableReference> tables) implements Hint {
        public enum Kind {
            MAPJOIN,
            BROADCAST,
            REDISTRIBUTE
        }
    }

    record BlockName(String text, String name) implements Hint {}

    /**
     * The SKEW hint, which names hot join or group keys.
     *
     * @param tables one input, or several for the result of their join
     * @param values the distinct hot keys, each with a literal for every column. A literal is {@code NULL}, or ASCII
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
