package io.shardgate.proxy.cluster.jdbc;

import io.shardgate.proxy.config.Server;
import java.sql.Connection;
import java.sql.SQLException;

/** Ties new connections to this proxy's membership of the cluster, so that another proxy can fence them. */
public interface MemberGate {
    /** The connection attribute that carries the member's id. */
    String ATTRIBUTE = "shardgate_member";

    /** With the thread id, the name of the lock that marks a control connection where attributes can't be read. */
    static String lockPrefix(long member) {
        return "_shardgate." + member + ".";
    }

    /** Comes before each use of a control connection. Returns the member's id, or throws if the server must not be used. */
    long enter(Server server) throws SQLException;

    /** Reads the gate row on a connection that has just logged in, and throws if the member is fenced. */
    void pass(Connection connection, long member) throws SQLException;
}
