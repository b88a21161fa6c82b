package io.shardgate.vschema.range;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The keyspace ids from {@code start} up to but not including {@code end}; null is unbounded. */
public record KeyRange(KeyspaceId start, @Nullable KeyspaceId end) {
    public static final KeyRange ALL = new KeyRange(KeyspaceId.FIRST, null);

    public KeyRange {
        if (end != null && start.compareTo(end) >= 0) {
            throw new IllegalArgumentException("the range " + start + "-" + end + " does not end after its start");
        }
    }

    /** Reads a shard name: {@code -80}, {@code 80-c0}, {@code c0-}, or {@code -} or {@code 0} for all. */
    public static KeyRange parse(String name) {
        if (name.equals("0")) {
            return ALL;
        }
        String[] edges = name.split("-", -1);
        if (edges.length != 2) {
            throw new IllegalArgumentException("'" + name + "' is not a key range");
        }
        return new KeyRange(KeyspaceId.parse(edges[0]), edges[1].isEmpty() ? null : KeyspaceId.parse(edges[1]));
    }

    /** The ids that begin with these bytes. */
    public static KeyRange ofPrefix(byte[] prefix) {
        for (int last = prefix.length - 1; last >= 0; last--) {
            if (prefix[last] != (byte) 0xff) {
                byte[] end = Arrays.copyOf(prefix, last + 1);
                end[last]++;
                return new KeyRange(KeyspaceId.of(prefix), KeyspaceId.of(end));
            }
        }
        return new KeyRange(KeyspaceId.of(prefix), null);
    }

    public boolean contains(KeyspaceId id) {
        return start.compareTo(id) <= 0 && endsAfter(id);
    }

    boolean endsAfter(KeyspaceId id) {
        return end == null || id.compareTo(end) < 0;
    }

    @Override
    public String toString() {
        return start + "-" + (end == null ? "" : end);
    }
}
