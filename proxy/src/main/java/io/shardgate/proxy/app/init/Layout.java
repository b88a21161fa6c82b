package io.shardgate.proxy.app.init;

import io.shardgate.proxy.config.Address;
import io.shardgate.routing.support.Lists;
import java.util.List;

/** The user's choices for the new deployment. Each of the {@code servers} gets a run of adjacent shards. */
public record Layout(String keyspace, int shardCount, List<Address> servers, String listen) {
    private static final int MOST_SHARDS = 256;
    /** At most 60 characters, which leaves room for the shard's number in a database name. */
    private static final String KEYSPACE_NAME = "[\\w-]{1,60}";

    public Layout {
        if (shardCount < 2 || shardCount > MOST_SHARDS) {
            throw new IllegalArgumentException("--shards must be from 2 to " + MOST_SHARDS);
        }
        if (servers.size() > shardCount) {
            throw new IllegalArgumentException(shardCount + " shards can't use " + servers.size() + " servers");
        }
        if (!keyspace.matches(KEYSPACE_NAME)) {
            throw new IllegalArgumentException(
                    "'" + keyspace + "' can't name a keyspace. Give --keyspace up to 60 letters, digits, _ and -");
        }
    }

    List<String> shardNames() {
        return Lists.generate(shardCount, index -> edge(index) + "-" + edge(index + 1));
    }

    Address serverOf(int shard) {
        return servers.get(shard * servers.size() / shardCount);
    }

    String vschemaFile() {
        return keyspace + ".vschema.yaml";
    }

    private String edge(int index) {
        return index == 0 || index == shardCount ? "" : "%02x".formatted(MOST_SHARDS * index / shardCount);
    }
}
