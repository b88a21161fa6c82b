package io.shardgate.integration.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.faults.Attempt.Protocol;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.transaction.Client;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** A statement on each of the proxy's paths, all stuck halfway on the last shard, for one fault to hit together. */
final class WorkInFlight implements AutoCloseable {
    private static final int POINT_READERS = 8;

    private final Endpoint proxy;
    private final Shard healthy;
    private final Shard victim;
    private final Resources resources = new Resources();
    private final List<Attempt> attempts = new ArrayList<>();

    WorkInFlight(Endpoint proxy, List<Shard> shards) {
        this.proxy = proxy;
        this.healthy = shards.getFirst();
        this.victim = shards.getLast();
    }

    void start() throws SQLException {
        List<String> ids = victim.column("SELECT id FROM feed ORDER BY id");
        String last = ids.getLast();
        String slowRows = Feed.wideRows(20_000) + " WHERE IF(id = %s, SLEEP(600), 0) = 0";
        String ofVictim = " AND id IN (" + String.join(",", ids) + ")";
        String pointRead = "SELECT other FROM gate WHERE id = ";
        // Only a statement with a cached plan is relayed on the event loop, or merged.
        proxy.execute(victim.keyspace(), slowRows.formatted(0) + ofVictim, pointRead + last, Feed.EXCHANGE);
        onVictim().run("LOCK TABLES gate WRITE");
        onVictim().run("BEGIN", "SELECT * FROM feed WHERE id = " + last + " FOR UPDATE");

        String stalling = slowRows.formatted(last);
        for (String sql : List.of(stalling + ofVictim, stalling, stalling + " ORDER BY id")) {
            for (Protocol protocol : List.of(Protocol.TEXT, Protocol.BINARY)) {
                Attempt attempt = stick(attempt(protocol, sql));
                Feed.await(attempt + " has rows", () -> attempt.rows() > 0);
            }
        }
        stick(attempt(Protocol.CURSOR, stalling));
        stick(attempt(Protocol.TEXT, Feed.EXCHANGE));
        stick(attempt(Protocol.BINARY, Feed.EXCHANGE));
        String spare = healthy.column("SELECT MAX(id) FROM feed").getFirst();
        String write = "UPDATE feed SET writes = writes + 1 WHERE id ";
        stick(attempt(Protocol.TEXT, write + "= " + last));
        stick(attempt(Protocol.TEXT, write + "IN (" + spare + ", " + last + ")"));
        stick(attempt(Protocol.TEXT, write + "= " + last).after("BEGIN", write + "= 2"));

        List<Attempt> readers = new ArrayList<>();
        for (String id : ids.subList(0, POINT_READERS)) {
            readers.add(attempt(Protocol.TEXT, pointRead + id));
        }
        List<String> stuck = Feed.stuckOn(victim.server());
        readers.forEach(Attempt::start);
        Feed.await("point reads are stuck", () -> !stuck.containsAll(Feed.stuckOn(victim.server())));
    }

    boolean hasEnded() {
        return attempts.stream().allMatch(Attempt::hasEnded);
    }

    void assertAllFail(String messagePattern) throws SQLException {
        for (Attempt attempt : attempts) {
            attempt.assertFails(messagePattern);
        }
    }

    private Client onVictim() {
        return resources.add(new Client(victim.server().endpoint(), victim.database()));
    }

    private Attempt attempt(Protocol protocol, String sql) throws SQLException {
        attempts.add(resources.add(new Attempt(proxy, victim.keyspace(), protocol, sql)));
        return attempts.getLast();
    }

    private Attempt stick(Attempt attempt) {
        List<String> before = Feed.stuckOn(victim.server());
        attempt.start();
        Feed.await(
                attempt + " is stuck", () -> attempt.hasEnded() || !before.containsAll(Feed.stuckOn(victim.server())));
        assertThat(attempt.hasEnded()).as("%s ended early", attempt).isFalse();
        return attempt;
    }

    @Override
    public void close() {
        resources.close();
    }
}
