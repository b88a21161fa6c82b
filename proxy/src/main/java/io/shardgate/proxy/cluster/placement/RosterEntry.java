package io.shardgate.proxy.cluster.placement;

import io.shardgate.vschema.Shard;

/**
 * Says which database, on which server, was last served as a shard.
 *
 * @param epoch rises when another database or server takes the shard over
 * @param revision rises each time a proxy confirms the entry, so a restored backup has a lower revision
 * @param newestTable the creation time of the database's newest table at that revision, in seconds since 1970
 */
record RosterEntry(
        ShardName shardName,
        String database,
        ServerIdentity identity,
        String address,
        long epoch,
        long revision,
        long newestTable) {
    /** A shard as a roster names it. The shard may be missing from this proxy's topology. */
    record ShardName(String keyspace, String range) {
        static ShardName of(Shard shard) {
            return new ShardName(shard.keyspace(), shard.range().toString());
        }
    }

    /** A placeholder for a shard of a new deployment whose server hasn't answered yet. */
    static RosterEntry placeholder(ShardName shardName, DatabaseAddress site) {
        return new RosterEntry(
                shardName,
                site.database(),
                new ServerIdentity("", ""),
                site.server().address().toString(),
                0,
                0,
                0);
    }

    boolean isPlaceholder() {
        return epoch == 0;
    }

    boolean isAt(String otherDatabase, ServerIdentity other) {
        return database.equals(otherDatabase) && identity.uuid().equals(other.uuid());
    }

    @Override
    public String toString() {
        return "database " + database + " on " + address + " (server_uuid " + identity.uuid() + ")";
    }
}
