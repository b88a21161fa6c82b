package io.shardgate.proxy.execution;

import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.transaction.OptimisticRead;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.routing.plan.route.ByLookup;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Shard;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Runs a statement that a lookup vindex routes: reads the lookup, then the tables, as one read or one write. */
public final class VindexLookup {
    private VindexLookup() {}

    /** The lookups worth reading for a statement that would otherwise take several shards. */
    public static List<ByLookup> needed(Planning.Planned planned) {
        if (planned.shard() != null) {
            return List.of();
        }
        return usable(
                planned.context(),
                planned.routed().location().routes(),
                planned.routed().effects());
    }

    /** Inside a write's transaction: reads a route's lookups, which narrows its targets. */
    public static void narrow(StatementContext context, Route route, Effects effects) {
        read(context, usable(context, List.of(route), effects), effects.access());
    }

    private static List<ByLookup> usable(StatementContext context, List<Route> routes, Effects effects) {
        Effects.Access access = effects.access();
        return routes.stream()
                .flatMap(route -> route.lookups().stream())
                .filter(route ->
                        access == Effects.Access.READ || canLock(route.key().lookup(), context, effects))
                .filter(route -> context.lookups().isComplete(route.key(), access))
                .toList();
    }

    /**
     * A locking statement sees the latest rows, so it must read the lookup with a lock too. That is wrong if the
     * statement must not wait, or reads some tables from its snapshot. And without gap locks, an entry of a non-unique
     * lookup can move to a shard that has already been read.
     */
    private static boolean canLock(LookupVindex lookup, StatementContext context, Effects effects) {
        return lookup.readLock() != LookupVindex.ReadLock.NONE
                && (lookup.unique() || context.transactions().locksGaps())
                && !effects.has(Effects.Trait.LOCKS_SELECTIVELY);
    }

    public static OkPacket run(
            Planning.Planned planned, List<ByLookup> routes, Function<Planning.Planned, OkPacket> rest) {
        StatementContext context = planned.context();
        Effects.Access access = planned.routed().effects().access();
        Supplier<OkPacket> steps = () -> {
            read(context, routes, access);
            return rest.apply(Planning.plan(context));
        };
        if (access == Effects.Access.WRITE) {
            return context.transactions().atomically(steps);
        }
        List<Shard> possible = routes.stream()
                .flatMap(route -> Stream.of(route.key().backing(), route.key().table()))
                .flatMap(table -> table.shards().stream())
                .distinct()
                .toList();
        return optimistically(planned, routes, possible)
                .orElseGet(() -> context.transactions().statement().acrossSteps(List.of(), access, steps));
    }

    /**
     * An optimistic read of a unique lookup's entry and then of its row. Only a cross-shard commit could move the value
     * to another shard between the two, and {@link TransactionManager#confirm} detects that.
     */
    private static Optional<OkPacket> optimistically(
            Planning.Planned planned, List<ByLookup> routes, List<Shard> possible) {
        StatementContext context = planned.context();
        TransactionManager transactions = context.transactions();
        Plan.Routed routed = planned.routed();
        ByLookup route = routes.getFirst();
        boolean simple = routed.effects().access() == Effects.Access.READ
                && !routed.effects().leavesState()
                && routed.effects().has(Effects.Trait.SINGLE_SELECT)
                && routes.size() == 1
                && route.key().lookup().unique()
                && route.question(context.arguments()).values().size() == 1;
        // Any commit that gives an owned lookup's value to another row writes the lookup table too.
        LookupVindex lookup = route.key().lookup();
        TableSet deciding = lookup.owner() != null
                ? TableSet.of(lookup.table())
                : routed.effects().visibility().read();
        OptimisticRead optimistic = simple ? context.tryOptimisticRead(possible, deciding) : null;
        if (optimistic == null) {
            return Optional.empty();
        }
        read(context, routes, Effects.Access.READ);
        // Reading the lookup has begun a transaction if it took several shards.
        transactions.commit();
        Shard shard = context.shardOf(routed.location());
        if (shard == null) {
            return Optional.empty();
        }
        context.listener().planned(context.arguments(), context.catalog(), routed, shard, null);
        ShardConnection connection = transactions.borrow(shard);
        context.send(connection, routed.sql());
        Reply.Rows rows = connection.readRows();
        transactions.confirm(optimistic, List.of(rows));
        return Optional.of(OneShard.run(
                context,
                connection,
                routed.effects(),
                () -> OneShard.relay(rows, context.answer(), connection.names()::columns)));
    }

    private static void read(StatementContext context, List<ByLookup> routes, Effects.Access access) {
        Map<ByLookup.Question, List<BitSet>> answers = new HashMap<>();
        for (ByLookup route : routes) {
            ByLookup.Question question = route.question(context.arguments());
            if (!answers.containsKey(question)) {
                context.lookups()
                        .find(route.key(), question.values(), lock(route.key().lookup(), access))
                        .ifPresent(shards -> answers.put(question, shards));
            }
        }
        context.arguments().setLookedUp(answers);
    }

    private static Effects.Access lock(LookupVindex lookup, Effects.Access access) {
        return switch (access) {
            case READ, SHARED_LOCK -> access;
            case EXCLUSIVE_LOCK, WRITE ->
                lookup.readLock() == LookupVindex.ReadLock.SHARED
                        ? Effects.Access.SHARED_LOCK
                        : Effects.Access.EXCLUSIVE_LOCK;
        };
    }
}
