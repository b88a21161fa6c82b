package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.planner.DdlPlanner;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.Ddl;
import io.shardgate.vschema.Shard;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs DDL on every shard that holds its tables. The first shard goes alone, so a plain mistake changes nothing. Shards
 * whose definitions then differ from the first's are the ones still to do, which is how a second run finishes the job.
 */
public final class SchemaChange {
    private static final Set<Integer> NO_SUCH_TABLE = Set.of(1146, 1356);

    private final Execution execution;
    private final DdlPlanner.DdlPlan plan;
    private final List<Shard> shards;
    private final Map<Shard, OkPacket> done = new LinkedHashMap<>();
    private final Map<Shard, SqlError> failed = new LinkedHashMap<>();

    private SchemaChange(Execution execution, DdlPlanner.DdlPlan plan) {
        this.execution = execution;
        this.plan = plan;
        this.shards = List.copyOf(plan.statements().keySet());
    }

    public static OkPacket run(Execution execution, Ddl ddl) {
        execution.transactions().commitForDdl();
        DdlPlanner.DdlPlan plan = Planning.withFreshTables(
                execution.services(), () -> DdlPlanner.plan(ddl, execution.tokens(), execution.planningContext()));
        SchemaChange change = new SchemaChange(execution, plan);
        try {
            return change.run();
        } finally {
            if (!change.done.isEmpty()) {
                execution.services().control().schema().refresh(plan.keyspace().name());
            }
        }
    }

    private OkPacket run() {
        List<Shard> behind = differingFromFirst();
        apply(behind);
        if (behind.isEmpty() || done.isEmpty() || !differingFromFirst().isEmpty()) {
            boolean finishesEarlierRun = !failed.isEmpty() && !done.isEmpty();
            if (!finishesEarlierRun) {
                apply(shards.subList(0, 1));
            }
            if (done.containsKey(shards.getFirst())) {
                apply(shards.stream()
                        .skip(1)
                        .filter(shard -> !behind.contains(shard))
                        .toList());
            }
        }
        if (failed.isEmpty()
                || (!done.isEmpty()
                        && !plan.tables().isEmpty()
                        && !behind.isEmpty()
                        && differingFromFirst().isEmpty())) {
            OkPacket first = done.values().iterator().next();
            return first.withAffectedRows(
                    done.values().stream().mapToLong(OkPacket::affectedRows).sum());
        }
        if (done.isEmpty() && behind.isEmpty()) {
            throw failed.values().iterator().next();
        }
        throw partialFailure(behind);
    }

    private SqlError partialFailure(List<Shard> behind) {
        // Where an earlier run got through, this one's complaint that the change is already there is no news.
        Map<Shard, SqlError> causes = new LinkedHashMap<>(failed);
        if (behind.stream().anyMatch(failed::containsKey)) {
            causes.keySet().retainAll(behind);
        }
        SqlError cause = causes.values().iterator().next();
        String message = ErrorCode.PARTIAL_DDL
                .error(
                        names(shards.stream().filter(shard -> !causes.containsKey(shard))),
                        names(causes.keySet().stream()) + " (" + cause.getMessage() + ")")
                .getMessage();
        return new SqlError(cause.code(), cause.sqlState(), message);
    }

    private static String names(Stream<Shard> shards) {
        return shards.map(Shard::toString).collect(Collectors.joining(", "));
    }

    private void apply(List<Shard> targets) {
        List<Lease> leases =
                targets.stream().map(execution.transactions()::borrow).toList();
        for (Lease lease : leases) {
            SqlTemplate sql = requireNonNull(plan.statements().get(lease.shard()));
            lease.send(new Request(execution.request(sql, lease.shard()).sql(), null));
        }
        for (Lease lease : leases) {
            try {
                OkPacket end = lease.read().drain();
                if (done.isEmpty()) {
                    execution.answer().raise(lease.diagnostics(end));
                }
                done.put(lease.shard(), end);
            } catch (SqlError e) {
                failed.put(lease.shard(), e);
            }
        }
    }

    private List<Shard> differingFromFirst() {
        List<String> first = definitions(shards.getFirst());
        return shards.stream()
                .skip(1)
                .filter(shard -> !definitions(shard).equals(first))
                .toList();
    }

    private List<String> definitions(Shard shard) {
        Lease lease = execution.transactions().borrow(shard);
        return plan.tables().stream().map(table -> definition(lease, table)).toList();
    }

    private static String definition(Lease lease, String table) {
        try {
            byte[] text = requireNonNull(
                    lease.query("SHOW CREATE TABLE " + SqlTemplate.quote(table)).getFirst()[1]);
            return new String(text, ISO_8859_1).replaceFirst(" AUTO_INCREMENT=\\d+", "");
        } catch (ServerError e) {
            if (NO_SUCH_TABLE.contains(e.code())) {
                return "";
            }
            throw e;
        }
    }
}
