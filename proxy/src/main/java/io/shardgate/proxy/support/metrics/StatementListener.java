package io.shardgate.proxy.support.metrics;

import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.Arguments;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.vschema.Shard;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Hears what a statement does as it runs, for the metrics ({@link Measurement}) or for VEXPLAIN. */
public interface StatementListener {
    StatementListener NONE = new StatementListener() {};

    /** Never blocks. The statement is about to run on {@code shard}, or else by {@code multiShard}. */
    default void planned(
            Arguments arguments,
            Catalog catalog,
            Plan.Routed routed,
            @Nullable Shard shard,
            @Nullable MultiShardPlan multiShard) {}

    default void sent(Shard shard, byte[] sql) {}

    /** A shard has returned all its rows for a step. */
    default void read(String step, Shard shard, long rows, long bytes, long startNanos) {}

    /** An exchange has delivered its rows. {@code startNanos} is when its last row was read. */
    default void moved(Step.Exchange exchange, Map<Shard, Long> rows, long bytes, long startNanos) {}

    /** {@code errorCode} is 0 for success. */
    default void ended(long rows, int errorCode) {}
}
