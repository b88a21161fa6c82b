package io.shardgate.proxy.cluster.schema;

import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Rows from all over a table, with a part for each shard that was read. Cells follow the table's columns. */
public record TableSample(Map<Shard, Part> parts) {
    /** A longer value is represented by its checksum. */
    public static final int LONGEST_VALUE = 64;

    /** {@code runs} are in the order of the primary key. */
    public record Part(List<Run> runs) {
        public double rows() {
            return runs.stream().mapToDouble(Run::represented).sum();
        }
    }

    /** Rows that are stored side by side, and so may be alike. Each stands for {@code weight} rows of the table. */
    public record Run(double weight, List<List<Cell>> rows) {
        public double represented() {
            return weight * rows.size();
        }
    }

    /** {@code bytes} holds one byte in each character, and is null for NULL. Text is in UTF-8. */
    public record Cell(long length, @Nullable String bytes) {}

    public List<Run> runs() {
        return parts.values().stream().flatMap(part -> part.runs().stream()).toList();
    }

    public double rows() {
        return parts.values().stream().mapToDouble(Part::rows).sum();
    }
}
