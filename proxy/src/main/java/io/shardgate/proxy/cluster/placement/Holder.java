package io.shardgate.proxy.cluster.placement;

import io.shardgate.vschema.Shard;

/**
 * The database that was last served as one shard.
 *
 * @param tenure rises whenever another database or server takes the shard over
 * @param sighting rises whenever a proxy vouches for the holder, so a copy of it falls behind
 * @param newestTable when its newest table had been created, in seconds since 1970, as of that sighting
 */
record Holder(
        Seat seat, String database, Instance instance, String address, long tenure, long sighting, long newestTable) {
    /** A shard, in the words that are recorded. */
    record Seat(String keyspace, String range) {
        static Seat of(Shard shard) {
            return new Seat(shard.keyspace(), shard.range().toString());
        }
    }

    /** For a shard of a new deployment whose server has yet to answer. */
    static Holder awaited(Seat seat, DatabaseAddress site) {
        return new Holder(
                seat,
                site.database(),
                new Instance("", ""),
                site.server().address().toString(),
                0,
                0,
                0);
    }

    boolean isAwaited() {
        return tenure == 0;
    }

    boolean isAt(String otherDatabase, Instance other) {
        return database.equals(otherDatabase) && instance.uuid().equals(other.uuid());
    }

    @Override
    public String toString() {
        return "database " + database + " on " + address + " (server_uuid " + instance.uuid() + ")";
    }
}
