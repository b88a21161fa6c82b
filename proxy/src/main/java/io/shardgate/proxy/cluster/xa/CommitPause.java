package io.shardgate.proxy.cluster.xa;

import static java.util.stream.Collectors.groupingBy;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.support.time.Scheduler;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Pauses other proxies' two-phase commits for a moment, so that snapshots can open while none is half delivered.
 * Readers that ask at about the same time share one pause. Tallies, not pauses, make reads safe, so each wait here is
 * short, and a failure only costs the reader another attempt.
 */
public final class CommitPause {
    private static final Logger LOG = LoggerFactory.getLogger(CommitPause.class);
    private static final Duration LONGEST_DRAIN = Duration.ofMillis(200);
    private static final Duration LONGEST_WAIT = Duration.ofMillis(500);

    /** Commits wait no longer than this in any case. */
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    private static final Duration POLL = Duration.ofMillis(1);

    private final Topology topology;
    private final ControlPools pools;
    private final Scheduler scheduler;
    private final ShardKeys keys;
    private @Nullable Batch running;
    private @Nullable Batch next;

    /** One reader's share of a pause. */
    public interface Share extends AutoCloseable {
        @Override
        void close();
    }

    private static final class Batch {
        final Set<Shard> shards = new HashSet<>();
        final CompletableFuture<Boolean> drained = new CompletableFuture<>();
        final CompletableFuture<Boolean> done = new CompletableFuture<>();
        final long self;
        final Set<Long> others;
        int readers;

        Batch(long self, Set<Long> others) {
            this.self = self;
            this.others = others;
        }
    }

    public CommitPause(Topology topology, ControlPools pools, Scheduler scheduler, ShardKeys keys) {
        this.topology = topology;
        this.pools = pools;
        this.scheduler = scheduler;
        this.keys = keys;
    }

    /** Returns when the commits of the other proxies between these shards have ended, or have taken too long. */
    public Share pause(Collection<Shard> shards, long self, Set<Long> others) {
        Batch batch = join(shards, self, others);
        await(batch.drained, LONGEST_WAIT);
        return () -> leave(batch);
    }

    /** A pause that has drained takes no more readers, so that commits get their turn. */
    private synchronized Batch join(Collection<Shard> shards, long self, Set<Long> others) {
        Batch batch = running;
        if (batch == null || batch.drained.isDone() || batch.done.isDone() || !batch.shards.containsAll(shards)) {
            batch = Objects.requireNonNullElseGet(next, () -> new Batch(self, others));
            next = batch;
            batch.shards.addAll(shards);
        }
        batch.readers++;
        if (running == null) {
            startNext();
        }
        return batch;
    }

    private synchronized void leave(Batch batch) {
        if (--batch.readers == 0) {
            batch.done.complete(true);
            next = next == batch ? null : next;
        }
    }

    private synchronized void startNext() {
        Batch batch = next;
        running = batch;
        next = null;
        if (batch == null) {
            return;
        }
        Map<Server, List<Shard>> servers = batch.shards.stream().collect(groupingBy(topology::primary));
        List<CompletableFuture<Void>> pauses = new ArrayList<>();
        CountDownLatch decided = new CountDownLatch(servers.size());
        CountDownLatch delivered = new CountDownLatch(servers.size());
        servers.forEach((server, shards) ->
                pauses.add(scheduler.run("pause commits", () -> pauseOn(server, shards, batch, decided, delivered))));
        // A server that hangs must not hold up the next pause, which may not need it.
        CompletableFuture.allOf(pauses.toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, LONGEST_PAUSE.toMillis(), TimeUnit.MILLISECONDS)
                .thenRun(() -> {
                    batch.drained.complete(false);
                    startNext();
                });
    }

    /** The first wait outlasts the commit points. Their branches are all prepared by then, and the second outlasts those. */
    private void pauseOn(
            Server server, List<Shard> shards, Batch batch, CountDownLatch decided, CountDownLatch delivered) {
        long deadline = scheduler.clock().nanos() + LONGEST_DRAIN.toNanos();
        try (Connection connection = pools.connect(server)) {
            Tallies.pause(connection, batch.self);
            try {
                awaitCommits(connection, shards, batch, deadline);
                decided.countDown();
                decided.await(LONGEST_DRAIN.toMillis(), TimeUnit.MILLISECONDS);
                awaitCommits(connection, shards, batch, deadline);
                delivered.countDown();
                if (delivered.getCount() == 0) {
                    batch.drained.complete(true);
                }
                await(batch.done, LONGEST_PAUSE);
            } finally {
                Tallies.resume(connection, batch.self);
            }
        } catch (SQLException | InterruptedException e) {
            LOG.debug("Cannot pause commits on {}: {}", server.address(), Jdbc.reason(e));
            batch.drained.complete(false);
        }
    }

    private void awaitCommits(Connection connection, List<Shard> shards, Batch batch, long deadline)
            throws SQLException, InterruptedException {
        Clock clock = scheduler.clock();
        List<Long> here = shards.stream().map(keys::of).toList();
        List<Long> peers = batch.shards.stream().map(keys::of).toList();
        while (clock.nanos() - deadline < 0 && Tallies.areBeingWritten(connection, here, peers, batch.others)) {
            clock.sleep(POLL);
        }
    }

    private static void await(CompletableFuture<Boolean> event, Duration limit) {
        event.copy()
                .completeOnTimeout(false, limit.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }
}
