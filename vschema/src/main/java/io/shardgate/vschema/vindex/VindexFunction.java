package io.shardgate.vschema.vindex;

import io.shardgate.vschema.range.Destination;
import java.util.List;

/**
 * Computes keyspace ids. Its results are a stored format and must never change. It is called on
 * event loops, by many threads at once. Tables are co-located only if their functions are {@code
 * equals}, so implement it as a record.
 */
public interface VindexFunction {
    /** How the function interprets each of its columns. */
    List<Input> inputs();

    /** One id if all columns are given, a range if only leading ones are, or NONE for keys that have no id. */
    Destination map(List<Key> leadingKeys);

    default int cost(int columnsGiven) {
        return 1;
    }

    /** The fewest leading columns that {@link #map} accepts. */
    default int minimumColumns() {
        return inputs().size();
    }
}
