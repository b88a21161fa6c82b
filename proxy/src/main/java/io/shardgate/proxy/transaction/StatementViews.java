package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.membership.Hold;
import io.shardgate.proxy.cluster.xa.CommitPause;
import io.shardgate.proxy.session.connections.ReadLog;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.transaction.snapshot.SnapshotGate;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Validates one attempt at a READ COMMITTED statement on shards where its transaction can't take a snapshot, as it holds
 * locks there. Each query then has a read view of its own, which opens at an unknown time. The views agree if no commit
 * to the statement's tables came while they were opening. After a failed attempt, such commits are held back.
 * Several queries on one shard agree if all but the last give the same rows a second time.
 */
final class StatementViews implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration LONGEST_DELAY = Duration.ofSeconds(2);

    /** Trying again for this long costs less than a hold on every proxy. */
    private static final Duration BEFORE_HOLD = Duration.ofMillis(250);

    private final TransactionServices services;
    private final TallyReader tallies;
    private final TableSet tables;
    private final List<Shard> held;
    private final Set<Shard> shards = new HashSet<>();
    private final Map<Shard, Map<Long, Long>> before = new HashMap<>();
    private final Hold.@Nullable Granted hold;
    private final CommitPause.@Nullable Share pause;
    private final SnapshotGate.@Nullable Pass pass;
    private final long firstSince;
    private final long since;
    private final Map<ShardConnection, ReadLog> logs = new HashMap<>();
    private boolean hasSideEffects;
    private boolean closed;

    /** Commits to the tables wait meanwhile on the shards that the {@code failed} attempt read. */
    StatementViews(TransactionServices services, TableSet tables, @Nullable StatementViews failed) {
        this.services = services;
        this.tallies = new TallyReader(services.keys());
        this.tables = tables;
        firstSince = failed == null ? System.nanoTime() : failed.firstSince;
        held = failed == null ? List.of() : failed.shards();
        hold = failed != null && failed.callsForHold() ? services.otherProxies().holdCommits(held, tables) : null;
        pause = held.isEmpty() || hold != null ? null : services.pauseOthers(held);
        pass = held.isEmpty() ? null : services.gate().enterToRead(held, tables, PATIENCE, LONGEST_DELAY);
        since = System.nanoTime();
    }

    List<Shard> shards() {
        return List.copyOf(shards);
    }

    void willRead(List<Participant> participants, StatementNeeds needs) {
        List<ShardConnection> fresh = participants.stream()
                .map(Participant::connection)
                .filter(connection -> !closed && shards.add(connection.shard()))
                .toList();
        if (services.needsTallies(shards(), since)) {
            services.otherProxies().members();
            before.putAll(tallies.read(fresh, tables));
        }
        if (needs.onlyReads && needs.steps != null) {
            participants.stream()
                    .filter(participant -> participant.isolation().equals(Transaction.READ_COMMITTED))
                    .map(Participant::connection)
                    .forEach(connection ->
                            connection.logReads(logs.computeIfAbsent(connection, absent -> new ReadLog(true))));
            hasSideEffects |= !needs.visibility().repeatable();
            if (hasSideEffects && !services.otherProxies().isAlone()) {
                throw ErrorCode.UNSUPPORTED.error(
                        "side effects in a query of several steps, once a READ COMMITTED transaction holds locks");
            }
        }
    }

    /**
     * Once all views are open. Only the first call checks.
     *
     * @param idle gives a connection to a shard that can run a query now
     */
    void requireAgreed(Function<Shard, ShardConnection> idle) {
        boolean agreed = closed || (agreeOnOwnCommits() && agreeOnOthers(idle) && agreeAcrossSteps());
        close();
        if (!agreed) {
            SqlError error = ErrorCode.TABLES_KEEP_CHANGING.error(shards());
            throw hasSideEffects ? error : new Restart(Restart.Reason.VIEWS_DISAGREE, error);
        }
    }

    @Override
    public void close() {
        if (!closed && pass != null) {
            pass.close();
        }
        if (!closed && pause != null) {
            pause.close();
        }
        if (!closed && hold != null) {
            hold.close();
        }
        closed = true;
    }

    /** Only a hold stops other proxies' single-shard commits. A slow statement would stop them for too long. */
    private boolean callsForHold() {
        long now = System.nanoTime();
        return !logs.isEmpty()
                && !services.otherProxies().isAlone()
                && now - firstSince > BEFORE_HOLD.toNanos()
                && now - since < LONGEST_DELAY.toNanos();
    }

    private boolean agreeOnOwnCommits() {
        return (pass != null && !pass.wasOverrun() && held.containsAll(shards))
                || services.gate().agreeSince(shards, tables, since);
    }

    /** A commit on one shard leaves no tally, and can come between two steps there. */
    private boolean agreeAcrossSteps() {
        boolean quiet = services.otherProxies().isAloneSince(shards(), since)
                && logs.keySet().stream()
                        .noneMatch(connection -> services.gate().mayHaveChanged(connection.shard(), tables, since));
        if (quiet) {
            return true;
        }
        // A shard's earlier queries hold at the time of its last one if they give the same rows before and after it.
        logs.values().forEach(ReadLog::dropLast);
        return !hasSideEffects && logs.values().stream().allMatch(ReadLog::isRepeatable) && ReadLog.giveSameRows(logs);
    }

    /** Each view lies between the two readings of its shard's tallies. */
    private boolean agreeOnOthers(Function<Shard, ShardConnection> idle) {
        if (shards.size() < 2 || !services.needsTallies(shards(), since)) {
            return true;
        }
        if (!before.keySet().equals(shards) || !tallies.firstDifference(before).isEmpty()) {
            return false;
        }
        Map<Shard, Map<Long, Long>> after =
                tallies.read(shards.stream().sorted(Shard.ORDER).map(idle).toList(), tables);
        return shards.stream()
                .allMatch(shard -> shards.stream()
                        .allMatch(peer -> tallies.of(requireNonNull(before.get(shard)), peer)
                                == tallies.of(requireNonNull(after.get(shard)), peer)));
    }
}
