package io.shardgate.proxy.cluster.schema;

import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A sample of a table's rows, with one part for each shard that was read. Cells are in column order. */
public record TableSample(Map<Shard, Part> parts) {
    /** A longer value is represented by its checksum. */
    public static final int LONGEST_VALUE = 64;

    /** {@code runs} are in the order of the primary key. */
    public record Part(List<Run> runs) {
        public double rows() {
            return runs.stream().mapToDouble(Run::represented).sum();
        }
    }

    /** Adjacent sampled rows, which may therefore be correlated. Each represents {@code weight} rows of the table. */
    public record Run(double weight, List<List<Cell>> rows) {
        public double represented() {
            return weight * rows.size();
        }
    }

    /** {@code bytes} is the value's bytes read as ISO-8859-1, or null for NULL. Text values are UTF-8. */
    public record Cell(long length, @Nullable String bytes) {}

    public List<Run> runs() {
        return parts.values().stream().flatMap(part -> part.runs().stream()).toList();
    }

    public double rows() {
        return parts.values().stream().mapToDouble(Part::rows).sum();
    }
}
