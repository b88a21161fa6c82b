package io.shardgate.proxy.mysql.client;

/** Where one shard is and how to log in to it. {@code shard} is its name in error messages. */
public record BackendSettings(
        String shard, String host, int port, String database, String user, String password, BackendTls tls) {
    /** Leaves out the password. */
    @Override
    public String toString() {
        return "%s (%s@%s:%d/%s)".formatted(shard, user, host, port, database);
    }
}
