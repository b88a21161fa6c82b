package io.shardgate.vschema.vindex;

import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.List;
import org.jspecify.annotations.Nullable;

public interface SingleColumnFunction extends VindexFunction {
    Input input();

    /** The key's id, or null if it has none. */
    @Nullable
    KeyspaceId idOf(Key key);

    /** Whether a greater key, in the order of its {@link #input}, never has a smaller id. */
    default boolean ordered() {
        return false;
    }

    /** Whether {@link #startingWith} can return less than the whole key range. */
    default boolean routesPrefixes() {
        return false;
    }

    /** The ids of all keys that start with these bytes. */
    default KeyRange startingWith(byte[] prefix) {
        return KeyRange.ALL;
    }

    @Override
    default List<Input> inputs() {
        return List.of(input());
    }

    @Override
    default Destination map(List<Key> leadingKeys) {
        KeyspaceId id = idOf(leadingKeys.getFirst());
        return id == null ? Destination.NONE : new Destination.Id(id);
    }
}
