package io.shardgate.vschema.vindex;

import static java.util.Objects.requireNonNull;

import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code cfc}: cuts the key at offsets and hashes each piece, so that common prefixes stay close. */
record PiecewiseFunction(PlainFunction hash, List<Integer> offsets) implements SingleColumnFunction {
    static PiecewiseFunction create(YamlMap params) {
        if (params.text("hash", "").isEmpty()) {
            return new PiecewiseFunction(PlainFunction.BINARY, List.of());
        }
        boolean md5 = params.required("hash").oneOf(List.of("md5", "xxhash64")).equals("md5");
        List<Integer> offsets = new ArrayList<>();
        for (YamlNode offset : params.required("offsets").items()) {
            offsets.add(offset.integer(offsets.isEmpty() ? 1 : offsets.getLast() + 1, 65_535));
        }
        return new PiecewiseFunction(md5 ? PlainFunction.BINARY_MD5 : PlainFunction.XXHASH, List.copyOf(offsets));
    }

    @Override
    public Input input() {
        return Input.BYTES;
    }

    @Override
    public @Nullable KeyspaceId idOf(Key key) {
        byte[] bytes = key.bytes();
        return !offsets.isEmpty() && bytes.length < offsets.getLast() ? null : KeyspaceId.of(hashPieces(bytes, true));
    }

    @Override
    public boolean routesPrefixes() {
        return true;
    }

    /** Omits a piece that the prefix covers only partly, because longer keys hash that piece differently. */
    @Override
    public KeyRange startingWith(byte[] prefix) {
        return KeyRange.ofPrefix(hashPieces(prefix, hash == PlainFunction.BINARY));
    }

    private byte[] hashPieces(byte[] bytes, boolean withRest) {
        ByteArrayOutputStream id = new ByteArrayOutputStream(bytes.length);
        int start = 0;
        for (int offset : offsets) {
            if (offset <= bytes.length) {
                appendPiece(Arrays.copyOfRange(bytes, start, offset), id);
                start = offset;
            }
        }
        if (withRest) {
            appendPiece(Arrays.copyOfRange(bytes, start, bytes.length), id);
        }
        return id.toByteArray();
    }

    private void appendPiece(byte[] piece, ByteArrayOutputStream id) {
        byte[] hashed = requireNonNull(hash.idOf(new Key.Bytes(piece))).bytes();
        id.write(hashed, 0, Math.min(hashed.length, piece.length));
    }
}
