package io.shardgate.integration.operations;

import static io.shardgate.integration.operations.Ledger.load;
import static io.shardgate.integration.operations.Ledger.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.Servers;
import io.shardgate.integration.transaction.Client;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The documented change of a primary, where one set has all the shards and so is the home. */
class HomePrimaryChangeTest {
    private final Resources resources = new Resources();
    private final MysqlServer one = resources.add(Servers.startDurable());
    private final MysqlServer two = resources.add(Servers.startDurable());
    private final Ledger ledger = new Ledger(one.endpoint());

    @AfterEach
    void stop() {
        resources.close();
    }

    @Test
    void everyProxyFollowsAPromotionItsReversalAndAFailover() {
        two.replicate(one);
        ConfigFile mine = file(one, two);
        ConfigFile theirs = file(one, two).set("drain_timeout", "250ms");
        Proxy proxy = resources.add(Ledger.start(mine));
        resources.add(Ledger.start(theirs));
        Ledger.fill(mine);
        Client lingering = resources.add(new Client(theirs.listener(), "ledger"));
        lingering.run("BEGIN", "SELECT * FROM entry WHERE id = 9");

        two.endpoint().execute("", "SET GLOBAL super_read_only = ON");
        assertThatThrownBy(() -> proxy.reload(load(file(two, one)))).hasMessageContaining("it is read-only");
        promote(two, one);
        proxy.reload(load(file(two, one)));
        assertWritesReach(two, theirs, 1);
        soon(() -> assertThatThrownBy(() -> lingering.run("SELECT * FROM entry WHERE id = 9")));

        one.replicate(two);
        proxy.reload(load(file(one, two)));
        assertWritesReach(two, mine, 2);
        // A replica that has lost its read_only, as at a restart, has not been promoted.
        one.endpoint().execute("", "SET GLOBAL read_only = OFF");
        two.endpoint().execute("", "SET GLOBAL super_read_only = ON");
        assertThat(TopologyChange.of(load(file(one, two)), null).next()).isNull();
        promote(one, two);
        proxy.reload(load(file(one, two)));
        assertWritesReach(one, theirs, 3);

        two.replicate(one);
        promote(two, one);
        one.kill();
        ConfigFile restarted = file(two, one);
        resources.add(Ledger.start(restarted));
        assertWritesReach(two, theirs, 4);
        assertThat(Ledger.count(restarted)).isEqualTo(Ledger.ROWS - 4);
    }

    private ConfigFile file(MysqlServer primary, MysqlServer replica) {
        return ledger.with(primary.endpoint(), ledger.low, primary.endpoint(), ledger.high)
                .set(
                        "keyspaces.ledger.shards.-80.replicas",
                        List.of(replica.endpoint().address()));
    }

    private void assertWritesReach(MysqlServer primary, ConfigFile serving, int id) {
        soon(() -> serving.listener().execute("ledger", "DELETE FROM entry WHERE id = " + id));
        assertThat(List.of(ledger.low, ledger.high))
                .flatMap(database -> primary.endpoint().column(database, "SELECT id FROM entry WHERE id = " + id))
                .isEmpty();
    }

    private static void promote(MysqlServer replica, MysqlServer old) {
        old.endpoint().execute("", "SET GLOBAL super_read_only = ON");
        String executed = old.endpoint().column("", "SELECT @@gtid_executed").getFirst();
        assertThat(replica.endpoint().column("", "SELECT WAIT_FOR_EXECUTED_GTID_SET('" + executed + "', 60)"))
                .containsExactly("0");
        replica.endpoint().execute("", "STOP REPLICA", "SET GLOBAL read_only = OFF");
    }
}
