package io.shardgate.vschema.range;

/** The keyspace ids that matching rows can have. {@link Tiling} turns them into shards. */
public sealed interface Destination {
    Destination ALL = new All();
    Destination NONE = new None();

    /** Rows can be anywhere. */
    record All() implements Destination {}

    /** No row can match. */
    record None() implements Destination {}

    record Id(KeyspaceId id) implements Destination {}

    /** A key range, such as the ids with one prefix. */
    record Range(KeyRange range) implements Destination {}

    /** The ids from {@code first} to {@code last}, both included. */
    record Between(KeyspaceId first, KeyspaceId last) implements Destination {}
}
