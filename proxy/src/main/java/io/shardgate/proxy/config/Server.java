package io.shardgate.proxy.config;

import io.shardgate.proxy.backend.BackendTls;

/** A MySQL server, and how to log in to it. */
public record Server(Address address, String user, String password, BackendTls tls) {
    /** Leaves out the password. */
    @Override
    public String toString() {
        return user + "@" + address;
    }
}
