package io.shardgate.proxy.config;

import io.shardgate.proxy.mysql.client.BackendTls;
import io.shardgate.vschema.Shard;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The file's {@code backend} sections. They are never stored, so they also serve for shards and servers that only the
 * stored topology names.
 *
 * @param shared the top-level section, or the first shard's if the top-level one is incomplete
 */
public record Logins(Map<Shard, Login> byShard, Map<Address, Login> byAddress, Login shared) {
    /** A null {@code tls} stands for the default, which depends on the host. */
    public record Login(
            String user,
            String password,
            @Nullable BackendTls tls,
            @Nullable Path serverPublicKey) {
        Server to(Address address) {
            return new Server(
                    address,
                    user,
                    password,
                    (tls == null ? BackendTls.byDefault(address.host()) : tls).withServerPublicKey(serverPublicKey));
        }

        /** Leaves out the password. */
        @Override
        public String toString() {
            return user;
        }
    }

    public Server server(Address address) {
        return byAddress.getOrDefault(address, shared).to(address);
    }

    Server server(Shard shard, Address address) {
        Login own = byShard.get(shard);
        return own == null ? server(address) : own.to(address);
    }
}
