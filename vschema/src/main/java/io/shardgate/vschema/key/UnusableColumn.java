package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A column that the vindex can use neither to route nor to place rows. */
record UnusableColumn(String reason) implements UnreadColumn {
    @Override
    public @Nullable Key stored(Value.Text value) {
        return null;
    }

    @Override
    public String family() {
        return "unusable";
    }

    @Override
    public Optional<String> problem() {
        return Optional.of(reason + ". Until then no row can be placed");
    }
}
