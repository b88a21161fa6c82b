package io.shardgate.integration.server;

import io.shardgate.integration.rig.Endpoint;

/** A running MySQL 8.4 server. {@link Servers} starts them. */
public interface MysqlServer extends AutoCloseable {
    /** An account with every privilege. The address stays the same across restarts. */
    Endpoint endpoint();

    /** The same account, at the address by which other servers reach this one. */
    Endpoint endpointForPeers();

    /** Ends the server as a crash would, with SIGKILL. */
    void kill();

    /** Starts a killed server on its old data, and returns once it accepts logins. */
    void restart();

    /** Stops the server's clock: its sockets stay open, and nothing answers. */
    void freeze();

    void thaw();

    /**
     * Makes this server a replica of the source, read-only until its next restart. Both must come from
     * {@link Servers#startDurable}.
     */
    default void replicate(MysqlServer source) {
        Endpoint peer = source.endpointForPeers();
        endpoint()
                .execute(
                        "",
                        """
                        CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = '%s',
                          SOURCE_PASSWORD = '%s', SOURCE_AUTO_POSITION = 1, SOURCE_CONNECT_RETRY = 1,
                          SOURCE_RETRY_COUNT = 600, GET_SOURCE_PUBLIC_KEY = 1
                        """.formatted(peer.host(), peer.port(), peer.user(), peer.password()),
                        "START REPLICA",
                        "SET GLOBAL super_read_only = ON");
    }

    /** Ends the server and deletes its data. */
    @Override
    void close();
}
