package io.shardgate.vschema.range;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;

/** Sorted key ranges that cover every keyspace id exactly once, as a keyspace's shards must. */
public final class Tiling {
    /** A gap or an overlap, and a range that borders on it. */
    public record Flaw(KeyRange near, String description) {}

    private final KeyspaceId[] starts;

    /** Sorts the ranges; throws {@link IllegalArgumentException} if they leave a gap or overlap. */
    public Tiling(Collection<KeyRange> ranges) {
        flawOf(ranges).ifPresent(flaw -> {
            throw new IllegalArgumentException(flaw.description());
        });
        starts = ranges.stream().map(KeyRange::start).sorted().toArray(KeyspaceId[]::new);
    }

    /** The first gap or overlap, if there is one. */
    public static Optional<Flaw> flawOf(Collection<KeyRange> ranges) {
        KeyRange previous = KeyRange.ALL;
        KeyspaceId covered = KeyspaceId.FIRST;
        for (KeyRange range :
                ranges.stream().sorted(Comparator.comparing(KeyRange::start)).toList()) {
            if (covered == null || range.start().compareTo(covered) < 0) {
                return Optional.of(new Flaw(range, "shards " + previous + " and " + range + " overlap"));
            }
            if (range.start().compareTo(covered) > 0) {
                return gap(range, new KeyRange(covered, range.start()));
            }
            previous = range;
            covered = range.end();
        }
        return covered == null ? Optional.empty() : gap(previous, new KeyRange(covered, null));
    }

    private static Optional<Flaw> gap(KeyRange near, KeyRange missing) {
        return Optional.of(new Flaw(near, "the shards leave a gap: none holds " + missing));
    }

    public int indexOf(KeyspaceId id) {
        int found = Arrays.binarySearch(starts, id);
        return found >= 0 ? found : -found - 2;
    }

    /** The positions of the ranges that the destination touches, in a set the caller may change. */
    public BitSet indexesOf(Destination destination) {
        BitSet indexes = new BitSet(starts.length);
        switch (destination) {
            case Destination.Id(KeyspaceId id) -> indexes.set(indexOf(id));
            case Destination.All all -> indexes.set(0, starts.length);
            case Destination.None none -> {}
            case Destination.Range(KeyRange range) -> {
                for (int i = indexOf(range.start()); i < starts.length && range.endsAfter(starts[i]); i++) {
                    indexes.set(i);
                }
            }
            case Destination.Between(KeyspaceId first, KeyspaceId last) -> {
                if (first.compareTo(last) <= 0) {
                    indexes.set(indexOf(first), indexOf(last) + 1);
                }
            }
        }
        return indexes;
    }
}
