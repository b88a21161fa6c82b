package io.shardgate.vschema.range;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** Key ranges, in order, that hold every keyspace id exactly once. */
public final class Tiling {
  private final List<KeyRange> ranges;
  private final KeyspaceId[] starts;

  /** Sorts the ranges; throws {@link IllegalArgumentException} naming a gap or an overlap. */
  public Tiling(Collection<KeyRange> unordered) {
    ranges = unordered.stream().sorted(Comparator.comparing(KeyRange::start)).toList();
    starts = ranges.stream().map(KeyRange::start).toArray(KeyspaceId[]::new);
    KeyspaceId covered = KeyspaceId.FIRST;
    for (int i = 0; i < starts.length; i++) {
      if (covered == null || starts[i].compareTo(covered) < 0) {
        throw new IllegalArgumentException("shards " + ranges.get(i - 1) + " and " + ranges.get(i) + " overlap");
      }
      if (starts[i].compareTo(covered) > 0) {
        throw gap(new KeyRange(covered, starts[i]));
      }
      covered = ranges.get(i).end();
    }
    if (covered != null) {
      throw gap(new KeyRange(covered, null));
    }
  }

  private static IllegalArgumentException gap(KeyRange range) {
    return new IllegalArgumentException("the shards leave a gap: none holds " + range);
  }

  public List<KeyRange> ranges() {
    return ranges;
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
