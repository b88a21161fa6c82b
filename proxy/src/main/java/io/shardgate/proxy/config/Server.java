package io.shardgate.proxy.config;

import io.shardgate.proxy.mysql.client.BackendSettings;
import io.shardgate.proxy.mysql.client.BackendTls;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.Map;

/** A MySQL server, and how to log in to it. */
public record Server(Address address, String user, String password, BackendTls tls) {
    /** A line for each server's failure, sorted by address. */
    public static List<String> describe(Map<Server, String> failures) {
        return failures.entrySet().stream()
                .map(failure -> failure.getKey().address() + ": " + failure.getValue())
                .sorted()
                .toList();
    }

    public BackendSettings backendSettings(Shard shard, String database) {
        return new BackendSettings(shard.toString(), address.host(), address.port(), database, user, password, tls);
    }

    /** Leaves out the password. */
    @Override
    public String toString() {
        return user + "@" + address;
    }
}
