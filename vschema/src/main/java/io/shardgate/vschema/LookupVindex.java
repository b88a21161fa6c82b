package io.shardgate.vschema;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.vindex.Hashes;
import io.shardgate.vschema.vindex.PlainFunction;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A vindex kept in a table that maps the {@code from} columns to the {@code to} column. Only the
 * first {@code from} column routes.
 */
public record LookupVindex(
        String name,
        String type,
        Map<String, String> params,
        @Nullable String owner,
        boolean unique,
        int cost,
        TableName table,
        List<String> from,
        String to,
        Storage storage,
        Set<Flag> flags,
        ReadLock readLock)
        implements Vindex {

    /** A hashed lookup stores a text as the first eight bytes of this vindex's keyspace id, read as a number. */
    public static final FunctionalVindex TEXT_HASH =
            new FunctionalVindex("unicode_loose_md5", "unicode_loose_md5", Map.of(), PlainFunction.UNICODE_LOOSE_MD5);

    /** What the lookup table's columns hold. */
    public enum Storage {
        /** {@code to} is the keyspace id, as VARBINARY. */
        KEYSPACE_ID,
        /** {@code to} is a BIGINT UNSIGNED whose {@code hash} is the keyspace id. */
        NUMBER,
        /** As {@code NUMBER}, and {@code from} is stored as its {@link LookupVindex#TEXT_HASH}. */
        NUMBER_BY_HASHED_TEXT
    }

    /** The boolean parameters that are set; {@code CONSISTENT} comes from the type's name. */
    public enum Flag {
        CONSISTENT,
        WRITE_ONLY,
        IGNORE_NULLS,
        BATCH_LOOKUP,
        NO_VERIFY,
        AUTOCOMMIT,
        MULTI_SHARD_AUTOCOMMIT
    }

    /** The {@code read_lock} parameter: how a write in a transaction locks the lookup rows that it reads. */
    public enum ReadLock {
        EXCLUSIVE,
        SHARED,
        NONE
    }

    public LookupVindex {
        params = Collections.unmodifiableMap(new TreeMap<>(params));
        from = List.copyOf(from);
        flags = Set.copyOf(flags);
    }

    public boolean has(Flag flag) {
        return flags.contains(flag);
    }

    /** The keyspace id in a {@code to} value, given as the text protocol returns it. */
    public KeyspaceId keyspaceIdOf(byte[] storedTo) {
        return storage == Storage.KEYSPACE_ID
                ? KeyspaceId.of(storedTo)
                : KeyspaceId.of(Hashes.des(Long.parseUnsignedLong(new String(storedTo, US_ASCII))));
    }

    /** The {@code to} value for a keyspace id: its bytes, or the decimal digits of a number. */
    public byte[] storedTo(KeyspaceId id) {
        byte[] bytes = id.bytes();
        if (storage == Storage.KEYSPACE_ID) {
            return bytes;
        }
        if (bytes.length != Long.BYTES) {
            throw new IllegalArgumentException("vindex '" + name + "' can store only keyspace ids of 8 bytes");
        }
        return Long.toUnsignedString(Hashes.des(ByteBuffer.wrap(bytes).getLong()))
                .getBytes(US_ASCII);
    }
}
