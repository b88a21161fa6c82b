package io.shardgate.integration.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Polling;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.transaction.Client;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.membership.Hold;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.cluster.membership.Wait;
import io.shardgate.proxy.config.Config;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Leases, publications, holds and the fence. Each test's nodes are a cluster of their own, beside the class's proxy. */
class MembershipTest {
    private static final Hold HOLD = new Hold(Node.KIND, List.of("shop.a b", "\u00e9\n"));
    private static final Wait BRIEFLY = Wait.DEFAULT.upTo(Duration.ofMillis(200));
    private static final AtomicLong CLUSTER_IDS = new AtomicLong();

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("members", "item")
            .with("CREATE TABLE item (id INT PRIMARY KEY, n INT)", "INSERT INTO item VALUES (1, 0), (4, 0)"));

    private final long cluster = CLUSTER_IDS.incrementAndGet();
    private final Endpoint home = CLUSTER.shardServers().getFirst().endpoint();
    private final Endpoint shard = CLUSTER.shardServers().getLast().endpoint();
    private final Resources resources = new Resources();

    @AfterEach
    void stop() {
        resources.close();
    }

    @Test
    void aPublicationWaitsForTheOthersAndAProxyThatStopsLeavesAtOnce() throws Exception {
        Node first = node().join();
        assertThat(first.membership.isAlone()).isTrue();
        Node second = node().join();
        assertThat(first.others).containsExactly(second.membership.id());
        assertThat(second.others).containsExactly(first.membership.id());

        CompletableFuture<Void> release = new CompletableFuture<>();
        second.onTakeUp = release::join;
        assertThatThrownBy(() -> first.membership.publishAndWait(BRIEFLY)).hasMessageContaining("Timeout waiting");
        release.complete(null);
        first.membership.publishAndWait(Wait.DEFAULT);

        second.close();
        await(() -> first.membership.isAlone() && first.others.isEmpty());
    }

    @Test
    void aHoldReachesANewcomerAndWaitsForItsDrain() throws Exception {
        Node owner = node().join();
        Hold.Granted lone = owner.membership.hold(HOLD, Wait.DEFAULT);
        Node newcomer = node().join();
        assertThat(newcomer.enforced).containsExactly(HOLD);
        assertThat(lone.lasted()).isTrue();
        lone.close();
        await(newcomer.enforced::isEmpty);

        newcomer.drained = new CompletableFuture<>();
        assertThatThrownBy(() -> owner.membership.hold(HOLD, BRIEFLY)).hasMessageContaining("Timeout waiting");
        assertThat(owner.enforced).isEmpty();
        newcomer.drained.complete(null);
        Hold later = new Hold(Node.KIND, List.of());
        try (Hold.Granted unused = owner.membership.hold(later, Wait.DEFAULT)) {
            assertThat(newcomer.enforced).contains(later);
        }
        await(newcomer.enforced::isEmpty);
    }

    @Test
    void aHoldOutlastsTheTakingUpOfWhatItsOwnerCouldNotAnnounce() throws Exception {
        Node owner = node().join();
        Node other = node().join();
        Hold.Granted hold = owner.membership.hold(HOLD, Wait.DEFAULT);
        AtomicBoolean takenUpUnderHold = new AtomicBoolean();
        other.onTakeUp = () -> takenUpUnderHold.compareAndSet(false, other.enforced.contains(HOLD));

        hold.close();

        await(other.enforced::isEmpty);
        assertThat(takenUpUnderHold).isTrue();
    }

    @Test
    void aProxyThatIsCutOffIsFencedAndRejoins() throws Exception {
        Node other = node().join();
        Node victim = node().join();
        long id = victim.membership.id();
        Hold.Granted hold = victim.membership.hold(HOLD, Wait.DEFAULT);
        Connection doomed = victim.connectToShard();
        Connection spared = other.connectToShard();

        victim.homeLink.partition();
        other.membership.publishAndWait(Wait.DEFAULT);

        assertThat(doomed.isValid(0)).isFalse();
        assertThat(spared.isValid(0)).isTrue();
        assertThatThrownBy(victim::connectToShard).isInstanceOf(SQLException.class);
        await(other.enforced::isEmpty);
        victim.homeLink.heal();
        await(() -> victim.joined && victim.membership.id() != id);
        assertThat(hold.lasted()).isFalse();
        assertThat(victim.connectToShard().isValid(0)).isTrue();
        await(() -> other.others.equals(Set.of(victim.membership.id())));
    }

    @Test
    void aServerThatMissedAFenceIsFencedBeforeItIsUsed() throws Exception {
        Node dead = node().join();
        Connection doomed = dead.connectToShard();
        dead.loseHome();
        Node successor = node();
        successor.shardLink.refuseNew(true);
        successor.join();
        assertThat(successor.joined).isTrue();
        assertThat(successor.others).containsExactly(dead.membership.id());
        successor.membership.publishAndWait(
                Wait.DEFAULT.on(needed -> needed.name().equals("-80")));
        // A wait would keep a hold in force for as long as the server is down.
        assertThatThrownBy(() -> successor.membership.hold(HOLD, Wait.DEFAULT))
                .hasMessageContainingAll("can't go on", "is not yet fenced on");
        assertThat(doomed.isValid(0)).isTrue();

        successor.shardLink.refuseNew(false);
        successor.connectToShard();
        assertThat(doomed.isValid(0)).isFalse();
        await(successor.membership::isAlone);
    }

    @Test
    void aServerThatRefusesLoginsKeepsNoSuccessorFromStarting() throws Exception {
        grant("CREATE USER barred IDENTIFIED BY 'secret'");
        resources.add(() -> grant("DROP USER barred"));
        grant("GRANT ALL ON `\\_shardgate`.* TO barred");
        Node dead = node("barred").join();
        Connection doomed = dead.connectToShard();
        shard.execute("", "ALTER USER barred ACCOUNT LOCK");
        dead.loseHome();

        Node successor = node("barred").join();

        assertThat(successor.joined).isTrue();
        shard.execute("", "ALTER USER barred ACCOUNT UNLOCK");
        successor.connectToShard();
        assertThat(doomed.isValid(0)).isFalse();
    }

    @Test
    void aFenceThatItsProxyLeftUnfinishedIsFinishedByTheNext() throws Exception {
        Node victim = node().join();
        Connection doomed = victim.connectToShard();
        victim.loseHome();
        Node fencer = node();
        fencer.shardLink.refuseNew(true);
        fencer.join().loseHome();
        assertThat(doomed.isValid(0)).isTrue();

        Node last = node().join();

        assertThat(doomed.isValid(0)).isFalse();
        await(last.membership::isAlone);
    }

    @Test
    void aGuestServesUntilAMemberFindsItCutOff() throws Exception {
        Node member = node().join();
        Node guest = node();
        guest.loseHome();
        guest.join();
        assertThat(guest.joined).isFalse();
        Connection doomed = guest.connectToShard();

        member.membership.admitGuests(Wait.DEFAULT);
        assertThat(doomed.isValid(0)).isFalse();
        guest.homeLink.refuseNew(false);
        await(() -> guest.joined);
    }

    @Test
    void workOnAHomeThatIsDownWaitsForNoConnection() throws Exception {
        Node node = node().join();
        Supplier<Throwable> failure =
                () -> catchThrowable(() -> node.membership.home().connect().close());

        node.loseHome();

        // The pool reports a wait that has timed out as transient.
        await(() -> failure.get() instanceof SQLException thrown && !(thrown instanceof SQLTransientException));
        node.homeLink.refuseNew(false);
        await(() -> failure.get() == null);
    }

    @Test
    void membersOutliveTheLossOfTheirRows() throws Exception {
        node().join();
        node().join();
        List<String> ids = memberIds();
        home.execute("", "DELETE FROM _shardgate.members WHERE cluster_id = " + cluster);
        await(() -> memberIds().equals(ids));
        assertThat(ids).hasSize(2);
    }

    @Test
    void proxiesThatExpelEachOtherBothRejoin() throws Exception {
        Node first = node().join();
        Node second = node().join();
        List<String> before = memberIds();
        List<Connection> doomed = List.of(first.connectToShard(), second.connectToShard());
        home.execute("", "UPDATE _shardgate.members SET expelled = TRUE WHERE cluster_id = " + cluster);

        await(() -> memberIds().stream().noneMatch(before::contains) && first.joined && second.joined);
        for (Connection connection : doomed) {
            assertThat(connection.isValid(0)).isFalse();
        }
        await(() -> first.others.equals(Set.of(second.membership.id())));
    }

    @Test
    void aFenceNamesThePrivilegesThatItLacks() throws Exception {
        grant("CREATE USER weak IDENTIFIED BY 'secret'");
        resources.add(() -> grant("DROP USER weak"));
        grant("CREATE USER victim IDENTIFIED BY 'secret'");
        resources.add(() -> grant("DROP USER victim"));
        grant("GRANT ALL ON `\\_shardgate`.* TO weak, victim");
        Node fencer = node("weak").join();
        Node victim = node("victim").join();
        Connection doomed = victim.connectToShard();
        victim.loseHome();

        for (String cure : List.of("GRANT PROCESS ON *.* TO weak", "GRANT CONNECTION_ADMIN ON *.* TO weak")) {
            await(() -> String.valueOf(catchThrowable(() -> fencer.membership.publishAndWait(BRIEFLY)))
                    .contains(cure));
            assertThat(doomed.isValid(0)).isTrue();
            grant(cure);
        }
        await(() -> catchThrowable(() -> fencer.membership.publishAndWait(Wait.DEFAULT)) == null);
        assertThat(doomed.isValid(0)).isFalse();
    }

    @Test
    void aFrozenProxyLosesItsTransactionsAndServesAgainAfterWaking() {
        ConfigFile config = CLUSTER.config();
        Program frozen = resources.add(Launcher.serve(config));
        Client writer = client(config.listener()).run("BEGIN", "UPDATE item SET n = 1 WHERE id = 1");
        Client begun = client(config.listener()).run("BEGIN");
        Client idle = client(config.listener());
        Client spared = client(CLUSTER.proxy()).run("BEGIN", "UPDATE item SET n = 4 WHERE id = 4");
        Program.signal(frozen.handle().pid(), "STOP");

        ConfigFile newcomer = CLUSTER.config();
        resources.add(Proxy.start(Config.load(newcomer.write())));
        client(newcomer.listener()).run("SELECT * FROM item WHERE id = 1 FOR UPDATE NOWAIT");
        spared.run("COMMIT");

        Program.signal(frozen.handle().pid(), "CONT");
        assertThat(writer.outcome("COMMIT")).isNotZero();
        await(() -> idle.outcome("SELECT * FROM item") == 0);
        assertThat(begun.outcome("UPDATE item SET n = 2 WHERE id = 1")).isEqualTo(1213);
        assertThat(begun.number("SELECT SUM(n) FROM item")).isEqualTo(4);
    }

    @Test
    void aStatementWaitsWhileItsProxyRejoins() throws Exception {
        ConfigFile config = CLUSTER.config();
        Proxy proxy = resources.add(Proxy.start(Config.load(config.write())));
        Client client = client(config.listener()).run("SELECT * FROM item WHERE id = 1");
        CompletableFuture<Void> left = new CompletableFuture<>();
        CompletableFuture<Void> rejoin = new CompletableFuture<>();
        resources.add(() -> rejoin.complete(null));
        proxy.membership().listen(new Membership.Listener() {
            @Override
            public void left() {
                left.complete(null);
                rejoin.join();
            }
        });
        home.execute(
                "",
                "UPDATE _shardgate.members SET expelled = TRUE WHERE id = "
                        + proxy.membership().id());
        assertThat(left).succeedsWithin(Duration.ofSeconds(60));

        CompletableFuture<Integer> outcome = CompletableFuture.supplyAsync(
                () -> client.outcome("SELECT * FROM item WHERE id = 1"), Thread::startVirtualThread);

        assertThatThrownBy(() -> outcome.get(200, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        rejoin.complete(null);
        assertThat(outcome).succeedsWithin(Duration.ofSeconds(60)).isEqualTo(0);
    }

    private Node node() throws IOException {
        return resources.add(new Node(cluster, home, shard));
    }

    private Node node(String user) throws IOException {
        return resources.add(new Node(cluster, home.as(user, "secret"), shard.as(user, "secret")));
    }

    private Client client(Endpoint proxy) {
        return resources.add(new Client(proxy, "members"));
    }

    private List<String> memberIds() {
        return home.column("", "SELECT id FROM _shardgate.members WHERE cluster_id = " + cluster + " ORDER BY id");
    }

    private static void grant(String sql) {
        CLUSTER.shardServers().forEach(server -> server.endpoint().execute("", sql));
    }

    private static void await(BooleanSupplier condition) {
        assertThat(Polling.until(condition, Duration.ofSeconds(60))).isTrue();
    }
}
