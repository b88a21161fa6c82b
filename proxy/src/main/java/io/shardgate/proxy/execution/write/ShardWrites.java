package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.ShardWarnings;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Runs the client's own statement on several shards, and combines their replies. */
final class ShardWrites {
    private static final Pattern NUMBER = Pattern.compile("\\d+");
    private static final Pattern NUMBER_NOT_LAST = Pattern.compile("\\d++(?!$)");

    private ShardWrites() {}

    static OkPacket scatter(WriteContext write, WritePlan.Scattered plan) {
        return scatter(write, plan, plan.route().targets(write.context().arguments()));
    }

    /** Writes the shards one at a time, in order. In parallel, two statements could deadlock across shards. */
    static OkPacket scatter(WriteContext write, WritePlan.Scattered plan, List<Shard> shards) {
        StatementContext context = write.context();
        List<ShardConnection> connections = new ArrayList<>();
        List<OkPacket> ends = new ArrayList<>();
        for (Shard shard : shards) {
            ShardConnection connection = write.forClient(shard);
            context.send(connection, plan.sql());
            connections.add(connection);
            ends.add(connection.read().drain());
        }
        context.answer().raise(ShardWarnings.combine(context.tokens(), connections, ends));
        return total(ends).withWarningsInInfo(context.answer().diagnostics().count());
    }

    /** Adds up the affected rows and the counts in the info texts, except the warnings, which several shards may repeat. */
    static OkPacket total(List<OkPacket> ends) {
        Iterator<Long> totals = IntStream.iterate(0, position -> position + 1)
                .mapToObj(position ->
                        ends.stream().mapToLong(end -> number(end, position)).sum())
                .iterator();
        String info = NUMBER_NOT_LAST
                .matcher(ends.getFirst().info())
                .replaceAll(number -> totals.next().toString());
        long affected = ends.stream().mapToLong(OkPacket::affectedRows).sum();
        return StatementContext.DONE.withAffectedRows(affected).withInfo(info);
    }

    /** Writes every copy of a reference table, and returns the first copy's reply. */
    static OkPacket replicate(WriteContext write, WritePlan.Replicated plan) {
        StatementContext context = write.context();
        Map<Shard, SqlTemplate> statements = new LinkedHashMap<>();
        plan.copies().forEach(copy -> copy.shards().forEach(shard -> statements.put(shard, copy.sql())));
        Function<Shard, ShardConnection> send = shard -> {
            ShardConnection connection = write.forClient(shard);
            context.send(connection, requireNonNull(statements.get(shard)));
            return connection;
        };
        // The first copy is written alone, so two writers of a row queue there and can't deadlock.
        ShardConnection first = send.apply(statements.keySet().iterator().next());
        OkPacket end = first.read().drain();
        context.answer().raise(first.diagnostics(end));
        for (ShardConnection other :
                statements.keySet().stream().skip(1).map(send).toList()) {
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
