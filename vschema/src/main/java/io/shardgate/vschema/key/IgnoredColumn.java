package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;

/** A column whose value the vindex does not look at. */
record IgnoredColumn() implements KeyColumn {
    @Override
    public Key compared(Value value) {
        return Key.NULL;
    }

    @Override
    public Key stored(Value.Text value) {
        return Key.NULL;
    }

    @Override
    public Key implicitDefault() {
        return Key.NULL;
    }

    @Override
    public String family() {
        return "ignored";
    }
}
