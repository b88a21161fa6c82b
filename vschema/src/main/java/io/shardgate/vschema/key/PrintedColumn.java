package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;
import java.util.Optional;

/** TIME and BIT. The key is the bytes that MySQL returns, which are canonical for each value. */
record PrintedColumn(String family) implements UnreadColumn {
    @Override
    public Optional<String> advice() {
        return Optional.of("only MySQL can read literals of this type. Use an integer, string or date column");
    }

    @Override
    public Key stored(Value.Text value) {
        return new Key.Bytes(value.bytes());
    }
}
