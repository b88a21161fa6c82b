package io.shardgate.proxy.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.ShardWarnings;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Runs the client's own statement on several shards, as one. */
final class ShardWrites {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private ShardWrites() {}

    static OkPacket scatter(Writing writing, WritePlan.Scattered plan) {
        return scatter(writing, plan, plan.route().targets(writing.execution().arguments()));
    }

    /** One shard after another: two statements that each held some shards' rows would wait for each other. */
    static OkPacket scatter(Writing writing, WritePlan.Scattered plan, List<Shard> shards) {
        Execution execution = writing.execution();
        List<Lease> leases = new ArrayList<>();
        List<OkPacket> ends = new ArrayList<>();
        for (Shard shard : shards) {
            Lease lease = writing.forClient(shard);
            lease.send(execution.request(plan.sql(), shard));
            leases.add(lease);
            ends.add(lease.read().drain());
        }
        execution.answer().raise(ShardWarnings.combine(execution.tokens(), leases, ends));
        return total(ends, execution.answer().diagnostics().count());
    }

    /** Adds up the affected rows and the numbers in the replies' texts, of which the last counts the warnings. */
    static OkPacket total(List<OkPacket> ends, int warnings) {
        Iterator<Long> totals = IntStream.iterate(0, position -> position + 1)
                .mapToObj(position ->
                        ends.stream().mapToLong(end -> number(end, position)).sum())
                .iterator();
        String info = NUMBER.matcher(ends.getFirst().info())
                .replaceAll(number -> totals.next().toString());
        long affected = ends.stream().mapToLong(OkPacket::affectedRows).sum();
        return Writing.withWarningCount(
                Execution.DONE.withAffectedRows(affected).withInfo(info), warnings);
    }

    /** Every copy does the same, so the first speaks for all. */
    static OkPacket replicate(Writing writing, WritePlan.Replicated plan) {
        Execution execution = writing.execution();
        Map<Shard, SqlTemplate> statements = new LinkedHashMap<>();
        plan.copies().forEach(copy -> copy.shards().forEach(shard -> statements.put(shard, copy.sql())));
        Function<Shard, Lease> send = shard -> {
            Lease lease = writing.forClient(shard);
            lease.send(execution.request(requireNonNull(statements.get(shard)), shard));
            return lease;
        };
        // Two writers of one row meet on the first copy, rather than each holding some of the copies.
        Lease first = send.apply(statements.keySet().iterator().next());
        OkPacket end = first.read().drain();
        execution.answer().raise(first.diagnostics(end));
        for (Lease other : statements.keySet().stream().skip(1).map(send).toList()) {
            // A foreign key can make one shard skip a row under IGNORE that the others take.
            if (other.read().drain().affectedRows() != end.affectedRows()) {
                throw ErrorCode.COPIES_DISAGREE.error(first.shard(), other.shard());
            }
        }
        return end;
    }

    /** A number in a text such as "Rows matched: 1  Changed: 1  Warnings: 0", or 0 if it has none. */
    static long number(OkPacket end, int position) {
        return NUMBER.matcher(end.info())
                .results()
                .skip(position)
                .mapToLong(number -> Long.parseLong(number.group()))
                .findFirst()
                .orElse(0);
    }
}
