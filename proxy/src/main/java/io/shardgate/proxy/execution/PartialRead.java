package io.shardgate.proxy.execution;

import io.shardgate.proxy.backend.Reply;
import io.shardgate.proxy.backend.ShardUnavailable;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.state.Settings;
import io.shardgate.proxy.state.Warning;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A scatter read under SCATTER_ERRORS_AS_WARNINGS: a shard that fails before its first row is left out, with a warning.
 */
final class PartialRead {
    private final Execution execution;
    private final Map<Shard, SqlError> failures = new LinkedHashMap<>();

    private PartialRead(Execution execution) {
        this.execution = execution;
    }

    /** A transaction can't lose a shard and go on, and locks on some shards protect nothing. */
    static boolean applies(Execution execution, Effects effects) {
        return execution.directives().scatterErrorsAsWarnings()
                && effects.access() == Effects.Access.READ
                && execution.session().autocommit()
                && !execution.transactions().isOpen();
    }

    static OkPacket run(Execution execution, SpreadPlan.Scatter plan, Effects effects) {
        return new PartialRead(execution).run(plan, execution.settingsFor(effects));
    }

    private OkPacket run(SpreadPlan.Scatter plan, Settings settings) {
        List<Lease> asked = new ArrayList<>();
        for (Shard shard : plan.route().targets(execution.arguments())) {
            tolerate(
                    shard,
                    () -> asked.add(execution.transactions().borrow(shard).use(settings)));
        }
        long start = System.nanoTime();
        execution.sendToAll(asked, plan.sql());
        List<Lease> answering = new ArrayList<>();
        List<Reply.Rows> results = new ArrayList<>();
        for (Lease lease : asked) {
            tolerate(lease.shard(), () -> {
                results.add(lease.readRows());
                answering.add(lease);
            });
        }
        execution.transactions().requireNotStopped();
        if (answering.isEmpty()) {
            // What is wrong with the statement says more than which shard is down.
            throw Collections.min(failures.values(), Comparator.comparing(ShardUnavailable.class::isInstance));
        }
        failures.forEach((shard, failure) -> execution
                .answer()
                .raise(Diagnostics.of(List.of(Warning.of(
                        "Warning",
                        new SqlError(
                                failure.code(),
                                failure.sqlState(),
                                "The rows of shard " + shard + " are missing: " + failure.getMessage()),
                        execution.session().resultCharset())))));
        return ScatterRead.combine(
                execution, answering, results, plan, answering.getFirst().names()::columns, start);
    }

    private void tolerate(Shard shard, Runnable step) {
        try {
            step.run();
        } catch (SqlError e) {
            failures.put(shard, e);
        }
    }
}
