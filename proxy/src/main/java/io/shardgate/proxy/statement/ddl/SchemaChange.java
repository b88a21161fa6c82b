package io.shardgate.proxy.statement.ddl;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.ShownDefinition;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.planner.ddl.DdlPlan;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs DDL on every shard that holds its tables. The first shard goes alone, so a plain mistake changes nothing. Shards
 * whose definitions then differ from the first's are the ones still to do, which is how a second run finishes the job.
 */
final class SchemaChange {
    private static final Set<Integer> NO_SUCH_TABLE = Set.of(1146, 1356);
    private static final Pattern RECORDS = Pattern.compile("(?<=^Records: )\\d+");

    private final StatementContext context;
    private final DdlPlan plan;
    private final boolean definesView;
    private final List<Shard> shards;
    private final List<Shard> behind;

    /** Every shard fills a new column with the same NOW(). */
    private final Settings settings;

    private final Map<Shard, OkPacket> done = new LinkedHashMap<>();
    private final Map<Shard, SqlError> failed = new LinkedHashMap<>();

    SchemaChange(StatementContext context, Ddl ddl, DdlPlan plan) {
        this.definesView = ddl.kind() == Ddl.Kind.CREATE_VIEW;
        this.context = context;
        this.plan = plan;
        this.shards = List.copyOf(plan.statements().keySet());
        this.behind = differingFromFirst();
        this.settings = context.settingsWithStoppedClock();
    }

    /** Whether an earlier change has reached only some of the shards. */
    boolean resumes() {
        return !behind.isEmpty();
    }

    /** Before the change: whether its table exists, and alike on all its shards. */
    boolean findsTableEverywhere() {
        ShardConnection connection = OwnStatements.connect(context, shards.getFirst());
        return !resumes()
                && !definition(connection, plan.targets().getFirst().name().name())
                        .isEmpty();
    }

    List<Shard> shardsToChange() {
        return resumes() ? behind : shards;
    }

    boolean reachedAnyShard() {
        return !done.isEmpty();
    }

    OkPacket run() {
        apply(behind);
        if (resumes() && differingFromFirst().isEmpty() && reachedAnyShard()) {
            return outcome();
        }
        // Where the shards that were behind refuse it, the others must not run ahead, or run it a second time.
        if (failed.isEmpty()) {
            apply(shards.subList(0, 1));
        }
        if (failed.isEmpty()) {
            apply(shards.stream()
                    .skip(1)
                    .filter(shard -> !behind.contains(shard))
                    .toList());
        }
        if (failed.isEmpty()) {
            return outcome();
        }
        SqlError cause = failed.values().iterator().next();
        if (!reachedAnyShard() && !resumes()) {
            throw cause;
        }
        String failures = names(failed.keySet().stream()) + " (" + cause.getMessage() + ")";
        SqlError partial = reachedAnyShard()
                ? ErrorCode.PARTIAL_DDL.error(names(done.keySet().stream()), failures)
                : ErrorCode.UNFINISHED_DDL.error(failures);
        throw new SqlError(cause.code(), cause.sqlState(), partial.getMessage());
    }

    /** For a statement that is harmless to run again. */
    void repeat() {
        apply(shards);
        if (!failed.isEmpty()) {
            throw failed.values().iterator().next();
        }
    }

    /** The shards of a sharded table each copied their own rows; those of a reference table all copied the same. */
    private OkPacket outcome() {
        OkPacket first = done.values().iterator().next();
        if (plan.targets().getFirst().kind() != Table.Kind.SHARDED) {
            return first;
        }
        long rows = done.values().stream().mapToLong(OkPacket::affectedRows).sum();
        return first.withAffectedRows(rows)
                .withInfo(RECORDS.matcher(first.info()).replaceFirst(Long.toString(rows)));
    }

    private static String names(Stream<Shard> shards) {
        return shards.map(Shard::toString).collect(Collectors.joining(", "));
    }

    private void apply(List<Shard> targets) {
        List<ShardConnection> connections = new ArrayList<>();
        for (Shard shard : targets) {
            try {
                ShardConnection connection = connect(shard).use(settings);
                connection.send(
                        context.textRequest(requireNonNull(plan.statements().get(shard)), shard));
                connections.add(connection);
            } catch (SqlError e) {
                failed.put(shard, e);
            }
        }
        for (ShardConnection connection : connections) {
            try {
                OkPacket end = connection.read().drain();
                if (done.isEmpty()) {
                    context.answer().raise(connection.diagnostics(end));
                }
                done.put(connection.shard(), end);
            } catch (SqlError e) {
                failed.put(connection.shard(), e);
            }
        }
    }

    /** MySQL must see the session's temporary tables to reject a view of one. */
    private ShardConnection connect(Shard shard) {
        return definesView ? context.transactions().borrow(shard) : OwnStatements.connect(context, shard);
    }

    private List<Shard> differingFromFirst() {
        List<Shard> own =
                shards.stream().filter(plan.keyspace().shards()::contains).toList();
        List<String> first = definitions(own.getFirst());
        return own.stream()
                .skip(1)
                .filter(shard -> !definitions(shard).equals(first))
                .toList();
    }

    private List<String> definitions(Shard shard) {
        ShardConnection connection = OwnStatements.connect(context, shard);
        return plan.tables().stream()
                .filter(plan::spansShards)
                .map(table -> definition(connection, table.name().name()))
                .toList();
    }

    private static String definition(ShardConnection connection, String table) {
        try {
            return ShownDefinition.of(connection, table);
        } catch (ServerError e) {
            if (NO_SUCH_TABLE.contains(e.code())) {
                return "";
            }
            throw e;
        }
    }
}
