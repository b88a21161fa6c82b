package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Input;
import io.shardgate.vschema.vindex.Key;
import java.math.RoundingMode;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** BINARY, VARBINARY and BLOB. The key is the stored bytes, with BINARY's padding. */
record BinaryColumn(ColumnType type, Input input) implements StringColumn {
    @Override
    public @Nullable Key compared(Value value) {
        byte[] bytes = bytesOf(value);
        return bytes == null || bytes.length > type.length() ? null : held(bytes);
    }

    @Override
    public @Nullable Key inserted(Value value) {
        byte[] bytes = bytesOf(Numbers.asText(value));
        return bytes == null ? null : held(bytes);
    }

    @Override
    public Key stored(Value.Text value) {
        return new Key.Bytes(value.bytes());
    }

    @Override
    public Key implicitDefault() {
        return held(new byte[0]);
    }

    @Override
    public boolean ordered() {
        return input == Input.BYTES;
    }

    @Override
    public @Nullable Key bound(Value value, RoundingMode direction) {
        byte[] bytes = bytesOf(value);
        return bytes == null ? null : new Key.Bytes(bytes);
    }

    @Override
    public byte @Nullable [] prefixOf(Value pattern) {
        byte[] bytes = bytesOf(pattern);
        return bytes == null ? null : StringColumn.beforeWildcards(bytes);
    }

    @Override
    public String family() {
        return "bytes";
    }

    private Key held(byte[] bytes) {
        boolean resized = type.dataType().equals("binary") || bytes.length > type.length();
        return new Key.Bytes(resized ? Arrays.copyOf(bytes, (int) type.length()) : bytes);
    }

    private static byte @Nullable [] bytesOf(Value value) {
        return switch (value) {
            case Value.Text text -> text.bytes();
            case Value.Bits bits -> bits.bytes();
            default -> null;
        };
    }
}
