package io.shardgate.proxy.execution;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.SpreadPlan;
import io.shardgate.routing.route.ByInsertedRows;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Runs a write on several shards as one statement. */
final class ScatterWrite {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private ScatterWrite() {}

    static OkPacket run(Execution execution, SpreadPlan.ScatterWrite plan, Effects effects) {
        if (plan.route() instanceof ByInsertedRows inserted
                && inserted.rows(execution.arguments()).stream()
                        .anyMatch(row -> row.shards().cardinality() != 1)) {
            throw ErrorCode.UNSUPPORTED.error(
                    "an expression or a value that MySQL must convert as an INSERT's sharding key");
        }
        Settings settings = execution.settingsFor(effects);
        return execution.transactions().atomically(plan.route().targets(execution.arguments()), leases -> {
            leases.forEach(lease -> lease.use(settings));
            execution.sendToAll(leases, plan.sql());
            List<OkPacket> ends =
                    leases.stream().map(lease -> lease.read().drain()).toList();
            execution.answer().raise(ShardWarnings.combine(execution.tokens(), leases, ends));
            long affected = ends.stream().mapToLong(OkPacket::affectedRows).sum();
            return Execution.DONE.withAffectedRows(affected).withInfo(info(plan, execution, ends));
        });
    }

    /** Every copy does the same, so the first speaks for all. */
    static OkPacket run(Execution execution, SpreadPlan.ReplicatedWrite plan, Effects effects) {
        Map<Shard, SqlTemplate> statements = new LinkedHashMap<>();
        plan.copies().forEach(copy -> copy.shards().forEach(shard -> statements.put(shard, copy.sql())));
        Settings settings = execution.settingsFor(effects);
        return execution.transactions().atomically(List.copyOf(statements.keySet()), leases -> {
            Consumer<Lease> send = lease -> lease.use(settings)
                    .send(execution.request(requireNonNull(statements.get(lease.shard())), lease.shard()));
            // Two writers of one row meet on the first copy, rather than each holding some of the copies.
            Lease first = leases.getFirst();
            send.accept(first);
            OkPacket end = first.read().drain();
            execution.answer().raise(first.diagnostics(end));
            List<Lease> others = leases.subList(1, leases.size());
            others.forEach(send);
            others.forEach(lease -> lease.read().drain());
            return end;
        });
    }

    /** Adds up texts such as "Rows matched: 1  Changed: 1  Warnings: 0", number by number. */
    private static String info(SpreadPlan.ScatterWrite plan, Execution execution, List<OkPacket> ends) {
        String pattern = ends.stream()
                .map(OkPacket::info)
                .max(Comparator.comparingInt(String::length))
                .orElseThrow();
        long[] totals = new long[3];
        for (OkPacket end : ends) {
            long[] numbers = NUMBER.matcher(end.info())
                    .results()
                    .mapToLong(number -> Long.parseLong(number.group()))
                    .toArray();
            if (numbers.length == 0 && plan.route() instanceof ByInsertedRows) {
                // A shard that got one row sends no text.
                numbers = new long[] {1, end.affectedRows() == 1 ? 0 : 1};
                pattern = pattern.isEmpty() ? "Records: 0  Duplicates: 0  Warnings: 0" : pattern;
            }
            for (int index = 0; index < Math.min(numbers.length, totals.length); index++) {
                totals[index] += numbers[index];
            }
        }
        totals[2] = execution.answer().diagnostics().count();
        Iterator<Long> next = Arrays.stream(totals).iterator();
        return NUMBER.matcher(pattern).replaceAll(number -> next.next().toString());
    }
}
