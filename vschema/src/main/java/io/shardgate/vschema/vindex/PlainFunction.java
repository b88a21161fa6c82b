package io.shardgate.vschema.vindex;

import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.OptionalLong;
import java.util.function.LongUnaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The functions without parameters. A constant's name in lower case is its vindex type. */
public enum PlainFunction implements SingleColumnFunction {
    HASH(Input.INTEGER, 1),
    NUMERIC(Input.INTEGER, 0),
    REVERSE_BITS(Input.INTEGER, 1),
    BINARY(Input.BYTES, 0),
    BINARY_MD5(Input.BYTES, 1),
    XXHASH(Input.BYTES, 1),
    UNICODE_LOOSE_MD5(Input.LOOSE_TEXT, 1),
    UNICODE_LOOSE_XXHASH(Input.LOOSE_TEXT, 1),
    NULL(Input.NOTHING, 100);

    private final Input input;
    private final int cost;

    PlainFunction(Input input, int cost) {
        this.input = input;
        this.cost = cost;
    }

    @Override
    public @Nullable KeyspaceId idOf(Key key) {
        return switch (this) {
            case HASH ->
                ofInteger(key instanceof Key.Whole whole ? OptionalLong.of(whole.bits()) : key.unsigned(), Hashes::des);
            case NUMERIC -> ofInteger(key.unsigned(), number -> number);
            case REVERSE_BITS -> ofInteger(key.unsigned(), Long::reverse);
            case BINARY -> KeyspaceId.of(key.bytes());
            case BINARY_MD5 -> KeyspaceId.of(Hashes.md5(key.bytes()));
            case XXHASH -> KeyspaceId.of(Hashes.xxhash(key.bytes()));
            case UNICODE_LOOSE_MD5 -> ofLooseText(key, Hashes::md5);
            case UNICODE_LOOSE_XXHASH -> ofLooseText(key, Hashes::xxhash);
            case NULL -> KeyspaceId.of(new byte[1]);
        };
    }

    private static @Nullable KeyspaceId ofInteger(OptionalLong number, LongUnaryOperator hash) {
        return number.isPresent() ? KeyspaceId.of(hash.applyAsLong(number.getAsLong())) : null;
    }

    private static @Nullable KeyspaceId ofLooseText(Key key, UnaryOperator<byte[]> hash) {
        return LooseKey.ofUtf8(key.bytes()).map(hash).map(KeyspaceId::of).orElse(null);
    }

    @Override
    public Input input() {
        return input;
    }

    @Override
    public int cost(int columnsGiven) {
        return cost;
    }

    @Override
    public boolean ordered() {
        return this == NUMERIC || this == BINARY;
    }

    @Override
    public boolean routesPrefixes() {
        return this == BINARY;
    }

    @Override
    public KeyRange startingWith(byte[] prefix) {
        return routesPrefixes() ? KeyRange.ofPrefix(prefix) : KeyRange.ALL;
    }
}
