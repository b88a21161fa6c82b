package io.shardgate.vschema.range;

/** The keyspace ids at which rows can be. {@link Tiling} turns it into shards. */
public sealed interface Destination {
    Destination ALL = new All();
    Destination NONE = new None();

    /** Rows can be anywhere. */
    record All() implements Destination {}

    /** No row can match. */
    record None() implements Destination {}

    /** One keyspace id. */
    record Id(KeyspaceId id) implements Destination {}

    /** A key range, such as the ids with one prefix. */
    record Range(KeyRange range) implements Destination {}

    /** The ids from {@code first} to {@code last}, both included. */
    record Between(KeyspaceId first, KeyspaceId last) implements Destination {}
}
