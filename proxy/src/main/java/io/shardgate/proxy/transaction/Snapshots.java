package io.shardgate.proxy.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ReadLog;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the snapshots of one transaction, or of one statement, in agreement. A shard's snapshot opens when the shard is
 * first read. If commits since the earlier snapshots would then show in part or out of order, the transaction's reads
 * are <i>refreshed</i>: all snapshots open anew, and the transaction goes on if its earlier queries give the same rows.
 */
final class Snapshots {
    private final TransactionServices services;
    private final Participants participants;
    private final boolean forOneStatement;
    private final Map<Participant, ReadView> views = new HashMap<>();
    private final Map<Participant, ReadLog> logs = new HashMap<>();

    /** A participant that holds locks keeps its old snapshot. Its reads were found to hold in these newer ones too. */
    private final Map<Participant, ReadView> verified = new HashMap<>();

    /** The tables on which new snapshots must agree. A transaction's later tables are unknown, so it takes all. */
    private TableSet scope;

    private boolean complete;
    private boolean refreshed;

    interface Participants {
        void restart(Participant participant);

        /** Begins a REPEATABLE READ transaction on a side connection. */
        Participant beginBeside(Shard shard);
    }

    Snapshots(TransactionServices services, Participants participants, boolean forOneStatement) {
        this.services = services;
        this.participants = participants;
        this.forOneStatement = forOneStatement;
        scope = forOneStatement ? TableSet.NONE : TableSet.ALL;
    }

    boolean isEmpty() {
        return views.isEmpty();
    }

    boolean covers(@Nullable Participant participant) {
        return views.containsKey(participant);
    }

    boolean wereRefreshed() {
        return refreshed;
    }

    /** After WITH CONSISTENT SNAPSHOT, a snapshot opened later would show another moment, so that is refused. */
    void admitNoMore() {
        complete = true;
    }

    /** Where the queries on the participant's snapshot are to be noted. */
    ReadLog log(Participant participant) {
        return logs.computeIfAbsent(participant, absent -> new ReadLog(false));
    }

    /** Notes a read from an open snapshot, or returns false if that would take {@link #read} to block. */
    boolean tryRead(@Nullable Participant target, TableSet tables) {
        ReadView view = views.get(target);
        if (view == null || !scope.containsAll(tables)) {
            return false;
        }
        if (!view.tables.containsAll(tables)) {
            ViewConflicts conflicts = conflicts(List.of(view), tables);
            if (conflicts.fromOwnCommits() || conflicts.mayComeFromOtherProxies()) {
                return false;
            }
            view.tables = view.tables.plus(tables);
        }
        return true;
    }

    /**
     * Comes before a statement reads the tables on the targets. Blocks only if there are then several snapshots, or if
     * {@code prove} is set.
     *
     * @param spares at the first read: participants whose snapshots open too, if that is easy
     * @param prove whether the snapshots' connections may be busy when the next one opens
     */
    void read(List<Participant> targets, List<Participant> spares, TableSet tables, boolean prove) {
        if (!scope.containsAll(tables)) {
            scope = scope.plus(tables);
            all().forEach(view -> view.tallies = null);
        }
        List<Participant> fresh = Stream.concat(targets.stream(), spares.stream())
                .filter(participant -> !covers(participant))
                .toList();
        if (complete && !fresh.isEmpty()) {
            throw moved(fresh);
        }
        if (views.isEmpty() && fresh.size() == 1) {
            add(List.of(new ReadView(fresh.getFirst(), new ReadView.Moment(fresh))));
        } else if (views.isEmpty()) {
            add(opening(fresh, spares).together());
            if (conflict(targets, tables)) {
                throw moved(targets);
            }
        } else if (fresh.isEmpty() ? conflict(targets, tables) : !openLate(targets, fresh, tables)) {
            refresh(targets);
        }
        viewsOf(targets).forEach(view -> view.tables = view.tables.plus(tables));
        if (prove) {
            opening(List.of(), List.of()).prove(views.values());
        }
    }

    void forget(Participant participant) {
        views.remove(participant);
        logs.remove(participant);
    }

    /** Returns whether the new snapshots agree with the old ones. If not, they may be open or not. */
    private boolean openLate(List<Participant> targets, List<Participant> fresh, TableSet tables) {
        List<ReadView> older = all().filter(view -> !view.tables.isEmpty() || targets.contains(view.holder))
                .toList();
        // A participant that holds locks has one try, which other proxies' commits since the old snapshots would spoil.
        if (!services.otherProxies().isAlone()
                && !fresh.stream().allMatch(Participant::canRestart)
                && canRefresh(targets)) {
            return false;
        }
        ReadView.Moment soon = new ReadView.Moment(fresh);
        soon.agreed = soon.mayBeOlder ? TableSet.NONE : scope;
        List<ReadView> expected = targets.stream()
                .map(target -> views.getOrDefault(target, new ReadView(target, soon)))
                .toList();
        BooleanSupplier canJoin = () -> !conflicts(expected, tables).fromOwnCommits();
        List<ReadView> opened =
                canJoin.getAsBoolean() ? opening(fresh, List.of()).beside(older, canJoin) : List.of();
        if (opened.isEmpty()) {
            return false;
        }
        add(opened);
        ViewConflicts conflicts = conflicts(viewsOf(targets), tables);
        return !(opened.getFirst().moment.commitSlippedIn && conflicts.fromOwnCommits())
                && !conflicts.fromOtherProxies();
    }

    private boolean canRefresh(List<Participant> targets) {
        return !complete
                && targets.stream().allMatch(target -> !covers(target) || target.canRestart())
                && views.keySet().stream()
                        .noneMatch(participant -> participant.connection().isBusy())
                && logs.values().stream().allMatch(ReadLog::isRepeatable);
    }

    private void refresh(List<Participant> targets) {
        if (!canRefresh(targets)) {
            throw moved(targets);
        }
        refreshed = true;
        // For each participant, the one that holds its new snapshot: itself, unless it has locks to keep.
        Map<Participant, Participant> holders = new LinkedHashMap<>();
        try {
            targets.stream().filter(fresh -> !covers(fresh)).forEach(fresh -> holders.put(fresh, fresh));
            for (Participant old : views.keySet()) {
                if (old.canRestart()) {
                    participants.restart(old);
                    holders.put(old, old);
                } else if (logs.containsKey(old)) {
                    holders.put(old, participants.beginBeside(old.shard()));
                }
            }
            if (!reopen(holders, targets)) {
                throw ErrorCode.SNAPSHOT_MOVED.error(SnapshotOpening.shards(targets));
            }
        } catch (SqlError e) {
            // The old snapshots are gone. A query that fails when it is repeated has not given the same rows.
            boolean differs = e.is(ErrorCode.SNAPSHOT_MOVED)
                    || e.is(ErrorCode.NO_CONSISTENT_SNAPSHOT)
                    || (e instanceof ServerError && !e.is(ErrorCode.QUERY_INTERRUPTED));
            throw differs
                    ? moved(targets)
                    : e instanceof Aborted ? e : new Aborted(ErrorCode.TRANSACTION_ROLLED_BACK.error(e.getMessage()));
        } finally {
            holders.forEach((participant, holder) -> {
                if (holder != participant) {
                    holder.queueCommit();
                }
            });
        }
    }

    /** Returns whether the new snapshots agree, and give the rows that the old ones gave. */
    private boolean reopen(Map<Participant, Participant> holders, List<Participant> targets) {
        List<Participant> unread = holders.keySet().stream()
                .filter(participant -> !targets.contains(participant) && !logs.containsKey(participant))
                .toList();
        Map<Shard, ReadView> opened = opening(List.copyOf(holders.values()), unread).together().stream()
                .collect(toMap(view -> view.shard, view -> view));
        Map<ShardConnection, ReadLog> repeats = new HashMap<>();
        holders.forEach((participant, holder) -> {
            ReadView old = views.remove(participant);
            ReadView view = opened.get(participant.shard());
            if (view != null) {
                view.tables = Stream.concat(Stream.ofNullable(old), Stream.ofNullable(verified.get(participant)))
                        .map(earlier -> earlier.tables)
                        .reduce(TableSet.NONE, TableSet::plus);
                views.put(participant, holder == participant ? view : requireNonNull(old));
                if (holder != participant) {
                    requireNonNull(old).tables = TableSet.NONE;
                    view.holder = null;
                    verified.put(participant, view);
                }
                Optional.ofNullable(logs.get(participant)).ifPresent(log -> repeats.put(holder.connection(), log));
            }
        });
        return opened.values().stream().allMatch(view -> view.moment.agreed.containsAll(scope))
                && ReadLog.giveSameRows(repeats);
    }

    private boolean conflict(List<Participant> targets, TableSet tables) {
        ViewConflicts conflicts = conflicts(viewsOf(targets), tables);
        return conflicts.fromOwnCommits() || conflicts.fromOtherProxies();
    }

    private ViewConflicts conflicts(List<ReadView> targets, TableSet tables) {
        return new ViewConflicts(
                services,
                targets,
                tables,
                Stream.concat(all(), targets.stream()).distinct().toList());
    }

    private SnapshotOpening opening(List<Participant> holders, List<Participant> spares) {
        return new SnapshotOpening(services, scope, holders, spares, participants::restart);
    }

    private void add(List<ReadView> opened) {
        opened.forEach(view -> views.put(view.holder(), view));
    }

    private List<ReadView> viewsOf(List<Participant> targets) {
        return targets.stream().map(target -> requireNonNull(views.get(target))).toList();
    }

    private Stream<ReadView> all() {
        return Stream.concat(views.values().stream(), verified.values().stream());
    }

    /** One statement can start again with new snapshots. A transaction can't. */
    private SqlError moved(List<Participant> targets) {
        SqlError error = ErrorCode.SNAPSHOT_MOVED.error(SnapshotOpening.shards(targets));
        return forOneStatement ? error : new Aborted(error);
    }
}
