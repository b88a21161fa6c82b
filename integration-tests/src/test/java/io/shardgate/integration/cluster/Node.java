package io.shardgate.integration.cluster;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.FlakyLink;
import io.shardgate.integration.rig.Resources;
import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.membership.Hold;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The membership of a proxy without the rest of it. It reaches the home and one other server through links of its own. */
final class Node implements Membership.Listener, AutoCloseable {
    static final String KIND = "test";

    final FlakyLink homeLink;
    final FlakyLink shardLink;
    final Membership membership;
    final Set<Hold> enforced = ConcurrentHashMap.newKeySet();
    volatile CompletableFuture<?> drained = CompletableFuture.completedFuture(null);
    volatile Runnable onTakeUp = () -> {};
    volatile Set<Long> others = Set.of();
    volatile boolean joined;
    private final Resources resources = new Resources();
    private final Home home;
    private final Server shard;

    Node(long cluster, Endpoint homeServer, Endpoint shardServer) throws IOException {
        homeLink = resources.add(new FlakyLink(homeServer));
        shardLink = resources.add(new FlakyLink(shardServer));
        ConfigFile file = new ConfigFile(homeServer);
        file.setVschema("k", "sharded: true");
        file.addShard("k", "-80", homeLink.endpoint(), "node_0");
        file.addShard("k", "80-", shardLink.endpoint(), "node_1");
        Config config = Config.load(file.write());
        shard = config.topology().primaries().getLast();
        home = resources.add(new Home(cluster, config.topology().primaries().getFirst(), config.control()));
        membership = resources.add(new Membership(home, config.topology(), config.control(), "node"));
        membership.listen(this);
        membership.enforce(KIND, (hold, own) -> {
            enforced.add(hold);
            return new Hold.Enforcement(drained, () -> enforced.remove(hold));
        });
    }

    Node join() {
        membership.join();
        return this;
    }

    /** As the others see a crash, except that the connections to the other server stay. */
    void loseHome() {
        homeLink.refuseNew(true);
        homeLink.reset();
    }

    Connection connectToShard() throws SQLException {
        return home.pools().connect(shard);
    }

    @Override
    public void othersChanged(Set<Long> now) {
        others = now;
    }

    @Override
    public void takeUp() {
        onTakeUp.run();
    }

    @Override
    public void left() {
        joined = false;
    }

    @Override
    public void joined() {
        joined = true;
    }

    @Override
    public void close() {
        resources.close();
    }
}
