package io.shardgate.proxy.statement.show;

import io.shardgate.proxy.cluster.xa.UnresolvedCommits;
import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.proxy.transaction.recovery.Recovery;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** SHOW UNRESOLVED TRANSACTIONS: the two-phase commits that recovery has yet to finish. */
final class UnresolvedTransactions {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS").withZone(ZoneOffset.UTC);

    private UnresolvedTransactions() {}

    static OkPacket show(StatementContext context, Recovery recovery) {
        UnresolvedCommits.Report report = recovery.unresolved();
        VSchema vschema = context.catalog().vschema();
        Set<String> visible = vschema.shards().map(Shard::toString).collect(Collectors.toSet());
        for (Shard shard : Lists.filter(report.unseen(), shard -> visible.contains(shard.toString()))) {
            SqlError unseen = ErrorCode.SHARD_UNAVAILABLE.error(shard, "it may have more unresolved transactions");
            context.answer().raise(Diagnostics.of(List.of(new Warning("Warning", unseen.code(), unseen.getMessage()))));
        }
        List<List<?>> rows = new ArrayList<>();
        report.transactions().forEach(transaction -> {
            if (!vschema.isLimited() || visible.containsAll(transaction.participants())) {
                String started =
                        TIME.format(Instant.ofEpochMilli(transaction.id().startedMillis()));
                rows.add(List.of(
                        transaction.id(), transaction.state(), started, String.join(",", transaction.participants())));
            }
        });
        return OwnResult.send(context, List.of("id", "state", "record_time", "participants"), rows);
    }
}
