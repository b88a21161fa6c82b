package io.shardgate.proxy.transaction;

import io.shardgate.proxy.cluster.sidecar.RowArrivals;
import io.shardgate.proxy.cluster.xa.ShardKeys;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.plan.RowMovement;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps a locking statement from missing a row that another transaction moves to a shard which it has already
 * searched. REPEATABLE READ prevents that with gap locks. At the lower levels the statement compares each shard's
 * {@link RowArrivals} before and after, and runs again if they differ.
 */
final class MovedRows {

    private final ShardKeys keys;
    private final Map<TableName, Set<Shard>> losing = new HashMap<>();
    private final Map<TableName, Set<Shard>> gaining = new HashMap<>();
    private final Map<Participant, RowArrivals> searched = new LinkedHashMap<>();

    MovedRows(ShardKeys keys) {
        this.keys = keys;
    }

    /** A DELETE on one shard and an INSERT of the same key on another also move a row, as an UPDATE can. */
    void mayWrite(Shard shard, RowMovement movement) {
        movement.losing().forEach(table -> note(losing, table, shard));
        movement.gaining().forEach(table -> note(gaining, table, shard));
    }

    void moved(TableName table, Shard from, Shard to) {
        note(losing, table, from);
        note(gaining, table, to);
    }

    /** Raises the arrival counts, in the order of shards and tables so that two commits can't deadlock. */
    void announce(List<Participant> writers, Duration timeout) {
        if (losing.isEmpty()) {
            return;
        }
        for (Participant target : writers.stream()
                .sorted(Comparator.comparing(Participant::shard, Shard.ORDER))
                .toList()) {
            ShardConnection connection = target.connection();
            List<String> raises = gaining.keySet().stream()
                    .filter(table -> has(gaining, table, target)
                            && writers.stream().anyMatch(source -> source != target && has(losing, table, source)))
                    .map(TableName::name)
                    .sorted()
                    .map(table -> RowArrivals.raise(
                            keys.of(target.shard()), table, connection.backend().threadId()))
                    .toList();
            if (!raises.isEmpty()) {
                raises.forEach(connection::enqueue);
                CommitProtocol.require(
                        Participant.inParallel(List.of(target), timeout, only -> connection.sendQueued()));
            }
        }
    }

    /**
     * Notes the shard's arrival counts, before a statement first searches there.
     *
     * @param readsDirty under READ UNCOMMITTED, a count may include a commit whose rows a locking search would still skip
     */
    void willSearch(Participant participant, Set<TableName> tables, boolean readsDirty) {
        List<String> here = namesIn(tables, participant.shard());
        if (!here.isEmpty() && !searched.containsKey(participant)) {
            RowArrivals arrivals = new RowArrivals(keys.of(participant.shard()), here);
            participant.selectInto(arrivals.remember());
            searched.put(participant, arrivals);
            if (readsDirty) {
                requireUnchanged(Map.of(participant, arrivals));
            }
        }
    }

    /** Compares the arrival counts, after the statement's last search. */
    void requireNoneMissed() {
        Map<Participant, RowArrivals> asked = searched.size() > 1 ? new LinkedHashMap<>(searched) : Map.of();
        forgetSearches();
        requireUnchanged(asked);
    }

    private void requireUnchanged(Map<Participant, RowArrivals> asked) {
        asked.forEach((participant, arrivals) -> participant.connection().send(arrivals.compare()));
        Map<Shard, RowArrivals> underWay = new HashMap<>();
        boolean changed = false;
        for (Map.Entry<Participant, RowArrivals> entry : asked.entrySet()) {
            try {
                Reply.Rows rows = entry.getKey().connection().readRows();
                changed |= rows.next() != null;
                rows.drain();
            } catch (ServerError e) {
                if (e.code() != MysqlErrors.LOCK_NOT_FREE) {
                    throw e;
                }
                underWay.put(entry.getKey().shard(), entry.getValue());
            }
        }
        if (changed || !underWay.isEmpty()) {
            forgetSearches();
            throw new RowMayHaveMoved(underWay);
        }
    }

    void forgetSearches() {
        searched.clear();
    }

    private static void note(Map<TableName, Set<Shard>> known, TableName table, Shard shard) {
        if (table.keyspace().equals(shard.keyspace())) {
            known.computeIfAbsent(table, absent -> new HashSet<>()).add(shard);
        }
    }

    private static boolean has(Map<TableName, Set<Shard>> known, TableName table, Participant participant) {
        return known.getOrDefault(table, Set.of()).contains(participant.shard());
    }

    private static List<String> namesIn(Set<TableName> tables, Shard shard) {
        return tables.stream()
                .filter(table -> table.keyspace().equals(shard.keyspace()))
                .map(TableName::name)
                .toList();
    }
}
