package io.shardgate.proxy.cluster.membership;

import io.shardgate.proxy.config.Config;
import java.sql.Connection;
import io.shardgate.proxy.cluster.home.Home;
import java.sql.SQLException;
import java.util.Set;
import io.shardgate.proxy.config.Topology;

/** This proxy's place in its cluster. One lasts for the process, through any number of incarnations. */
public final class Membership implements AutoCloseable {
    /** Calls never overlap, and may block. A call that throws is repeated. No listener may wait for a publication. */
    public interface Listener {
        /** Comes before a new member may serve. A member is dropped once it has left or is fenced on every primary. */
        default void othersChanged(Set<Long> others) {}

        /** Reads whatever may have been published. The version is acknowledged when every listener has returned. */
        default void takeUp() {}

        /** This proxy is no member: it has been fenced, or it started while the home was down. */
        default void left() {}

        /** Follows {@link #othersChanged} and {@link #takeUp}. A fenced proxy serves again when this has returned. */
        default void joined() {}
    }

    /** A write on the home, in the transaction that raises the version. */
    public interface Write {
        void run(Connection home) throws SQLException;
    }

    public Membership(Home home, Topology topology, Config.Control settings, String name) {}

    /** Returns when this proxy has joined, or has found the home down; it then joins in the background. */
    public void join() {}

    /** The servers to fence on. */
    public void use(Topology topology) {}

    /** This incarnation's id, which is positive and never used again. */
    public long id() { throw new UnsupportedOperationException(); }

    public boolean isAlone() { throw new UnsupportedOperationException(); }

    /** The listener is told the present state before this returns. */
    public void listen(Listener listener) {}

    public void enforce(String kind, Hold.Handler handler) {}

    public void publishAndWait(Wait wait) {}

    public void publishAndWait(Write write, Wait wait) throws SQLException {}

    public Hold.Granted hold(Hold hold, Wait wait) { throw new UnsupportedOperationException(); }

    @Override
    public void close() {}
}
