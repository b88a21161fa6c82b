package io.shardgate.vschema.vindex;

import io.shardgate.vschema.range.Destination;
import java.util.List;

/**
 * Computes keyspace ids. Its results are a stored format and must never change. It is called on
 * event loops, by many threads at once. Tables are co-located only if their functions are {@code
 * equals}, so implement it as a record.
 */
public interface VindexFunction {
    /** What it reads of each of its columns. */
    List<Input> inputs();

    /** An id for all columns, a range for leading ones, or none for keys that no row can have. */
    Destination map(List<Key> leadingKeys);

    int cost(int columnsGiven);

    /** The fewest leading columns that {@link #map} accepts. */
    default int minimumColumns() {
        return inputs().size();
    }
}
