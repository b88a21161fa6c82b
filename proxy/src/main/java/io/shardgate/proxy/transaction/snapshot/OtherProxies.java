package io.shardgate.proxy.transaction.snapshot;

import io.shardgate.proxy.cluster.membership.Hold;
import io.shardgate.proxy.cluster.membership.Membership;
import io.shardgate.proxy.cluster.membership.Wait;
import io.shardgate.proxy.support.time.Clock;
import io.shardgate.proxy.transaction.recovery.InDoubtBranches;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Whether this proxy shares the cluster with others. A proxy that is alone needs no tallies: its gate sees every
 * commit, and a commit that changes neither tally of a pair leaves them equal.
 */
public final class OtherProxies {
    /** Its names are pairs of keyspace and table. Without any, it holds the commits to all tables. */
    private static final String COMMITS = "commits";

    private static final Duration LONGEST_HOLD = Duration.ofSeconds(10);

    private final Clock clock;
    private final BiFunction<Hold, List<Shard>, Hold.Granted> holds;
    private final InDoubtBranches inDoubtBranches;

    /** Null while this proxy is no member, when a lone member may be committing without tallies. */
    private volatile @Nullable Members members;

    /** The running commits that write no tallies. */
    private int untallied;

    private volatile CompletableFuture<Boolean> drained = CompletableFuture.completedFuture(true);

    /** {@code since} is when this proxy learned of them. */
    public record Members(long self, Set<Long> others, long since) {
        public List<Long> all() {
            return Stream.concat(Stream.of(self), others.stream()).toList();
        }
    }

    OtherProxies(Clock clock, InDoubtBranches inDoubtBranches, BiFunction<Hold, List<Shard>, Hold.Granted> holds) {
        this.clock = clock;
        this.inDoubtBranches = inDoubtBranches;
        this.holds = holds;
    }

    public static OtherProxies follow(
            Membership membership, Clock clock, InDoubtBranches inDoubtBranches, SnapshotGate gate) {
        // The owner's own commits wait at its gate anyway.
        membership.enforce(
                COMMITS,
                (hold, own) -> new Hold.Enforcement(
                        CompletableFuture.completedFuture(true),
                        own ? () -> {} : gate.delayCommits(tablesOf(hold), LONGEST_HOLD)::close));
        OtherProxies proxies = new OtherProxies(
                clock,
                inDoubtBranches,
                (hold, shards) ->
                        membership.hold(hold, Wait.DEFAULT.upTo(LONGEST_HOLD).on(shards::contains)));
        membership.listen(new Membership.Listener() {
            private Set<Long> others = Set.of();
            private boolean joined;

            @Override
            public void othersChanged(Set<Long> now) {
                others = now;
                if (joined) {
                    proxies.changed(membership.id(), others);
                }
            }

            @Override
            public void joined() {
                joined = true;
                othersChanged(others);
            }

            @Override
            public void left() {
                joined = false;
                proxies.left();
            }
        });
        return proxies;
    }

    /**
     * Opens snapshots that show no commit without those acknowledged before it began, through whichever proxy. The other
     * proxies delay new commits meanwhile.
     */
    public void atOneMoment(List<Shard> shards, Runnable open) {
        long start = clock.nanos();
        // A proxy delays commits for a limited time from some moment after the start, so this one stays well within it.
        long validFor = LONGEST_HOLD.toNanos() * 4 / 5;
        try (Hold.Granted hold = holdCommits(shards, TableSet.ALL)) {
            open.run();
            if (clock.nanos() - start > validFor || !hold.lasted()) {
                throw ErrorCode.NO_SINGLE_MOMENT.error();
            }
        }
    }

    /** Returns when the other proxies delay new commits to the tables, which takes a few tenths of a second. */
    public Hold.Granted holdCommits(List<Shard> shards, TableSet tables) {
        List<String> names = tables.names().stream()
                .flatMap(table -> Stream.of(table.keyspace(), table.name()))
                .toList();
        return holds.apply(new Hold(COMMITS, names), shards);
    }

    private static TableSet tablesOf(Hold hold) {
        List<String> names = hold.names();
        return names.isEmpty()
                ? TableSet.ALL
                : TableSet.of(IntStream.range(0, names.size() / 2)
                        .mapToObj(pair -> new TableName(names.get(2 * pair), names.get(2 * pair + 1)))
                        .toArray(TableName[]::new));
    }

    /** Returns once no commit without tallies is running, if there are others. They must not serve before that. */
    void changed(long self, Set<Long> others) {
        synchronized (this) {
            Members before = members;
            if (before != null && before.self() == self && before.others().equals(others)) {
                return;
            }
            if (before == null || before.self() != self) {
                // A proxy that was alone may have left branches that no tally will tell of.
                inDoubtBranches.startOver();
            } else if (others.isEmpty()) {
                inDoubtBranches.inherit();
            }
            members = new Members(self, Set.copyOf(others), clock.nanos());
            drained = others.isEmpty() || untallied == 0
                    ? CompletableFuture.completedFuture(true)
                    : new CompletableFuture<>();
        }
        drained.join();
    }

    /** This proxy has been fenced, or can't join. */
    synchronized void left() {
        members = null;
    }

    public void ifMember(Consumer<Members> work) {
        Optional.ofNullable(members).ifPresent(work);
    }

    public Members members() {
        Members known = members;
        if (known == null) {
            throw ErrorCode.NOT_A_MEMBER.error();
        }
        return known;
    }

    /** Ask after the snapshots have opened, as another proxy may join at any moment. */
    public boolean isAloneSince(List<Shard> shards, long time) {
        Members known = members;
        return known != null
                && known.others().isEmpty()
                && known.since() - time <= 0
                && shards.stream().allMatch(shard -> inDoubtBranches.inheritsNothingSince(shard, time));
    }

    public boolean isAlone() {
        Members known = members;
        return known != null && known.others().isEmpty();
    }

    /** Runs a two-phase commit, which must write tallies if the members that it is given include others. */
    public void commit(Consumer<Members> commit) {
        Members known;
        synchronized (this) {
            known = members();
            if (known.others().isEmpty()) {
                untallied++;
            }
        }
        try {
            commit.accept(known);
        } finally {
            synchronized (this) {
                if (known.others().isEmpty() && --untallied == 0) {
                    drained.complete(true);
                }
            }
        }
    }
}
