package io.shardgate.proxy.support.metrics;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Arguments;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One statement, from its arrival to its last packet. */
public final class Measurement implements StatementListener {
    /** Longer statements get no plan outline, because rendering it would slow them noticeably. */
    private static final int LONGEST_WITH_PLAN = 64 << 10;

    private final Monitor monitor;
    private final Tokens tokens;
    private final @Nullable String keyspace;
    private final String user;
    private final long startNanos = System.nanoTime();
    private final List<Shard> shards = new ArrayList<>(1);
    private @Nullable StatementShape shape;
    private Tier tier = Tier.OTHER;
    private boolean planWasCached;

    /** How a statement is about to run: on {@code shard}, or else by {@code multiShard}. */
    record Choice(
            Arguments arguments,
            Catalog catalog,
            Plan.Routed routed,
            @Nullable Shard shard,
            @Nullable MultiShardPlan multiShard) {}

    Measurement(Monitor monitor, Tokens tokens, @Nullable String keyspace, String user) {
        this.monitor = monitor;
        this.tokens = tokens;
        this.keyspace = keyspace;
        this.user = user;
    }

    /** Records the chosen plan without blocking. Its outline is rendered only when new, or about once a minute. */
    @SuppressWarnings("ReferenceEquality") // A rewritten statement has tokens of its own.
    @Override
    public void planned(
            Arguments arguments,
            Catalog catalog,
            Plan.Routed routed,
            @Nullable Shard shard,
            @Nullable MultiShardPlan multiShard) {
        StatementShape found = shapeOf(routed, arguments.tokens() == tokens);
        shape = found;
        tier = Tier.of(multiShard);
        if (shard != null) {
            reached(shard);
        }
        if (tokens.textEnd() - tokens.textStart() <= LONGEST_WITH_PLAN && found.wantsPlan(tier, startNanos)) {
            try {
                Choice choice = new Choice(arguments, catalog, routed, shard, multiShard);
                found.keepPlan(ConcealedPlan.of(choice, tokens), tier, startNanos);
            } catch (SqlError badValue) {
                // Execution reports the error, and a later execution supplies the outline.
            }
        }
    }

    @Override
    public void sent(Shard shard, byte[] sql) {
        reached(shard);
    }

    private void reached(Shard shard) {
        if (!shards.contains(shard)) {
            shards.add(shard);
        }
    }

    @Override
    public void moved(Step.Exchange exchange, Map<Shard, Long> rows, long bytes, long startNanos) {
        monitor.moved(
                exchange.movement(),
                rows.values().stream().mapToLong(Long::longValue).sum(),
                bytes);
    }

    @Override
    public void ended(long rows, int errorCode) {
        long nanos = System.nanoTime() - startNanos;
        StatementShape known = shape != null ? shape : monitor.shapes().named(keyspace, ShapeText.command(tokens));
        monitor.record(new Monitor.Run(known, user, tier, planWasCached, shards, nanos, rows, errorCode));
    }

    private StatementShape shapeOf(Plan.Routed plan, boolean asWritten) {
        StatementShapes shapes = monitor.shapes();
        StatementShape last = shapes.lastRunWith(plan);
        planWasCached = last != null;
        if (last != null && asWritten && !last.evicted) {
            return last;
        }
        StatementShape found = shapes.named(keyspace, ShapeText.of(tokens));
        if (last == null || asWritten) {
            shapes.remember(plan, found);
        }
        return found;
    }
}
