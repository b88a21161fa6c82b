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
import io.shardgate.routing.support.Lists;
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
 * Runs DDL on every shard that holds its tables. The first shard runs it alone, so that an ordinary error changes
 * nothing. After a partial failure, running the DDL again applies it to the shards that differ from the first.
 */
final class SchemaChange {
    private static final Set<Integer> NO_SUCH_TABLE = Set.of(1146, 1356);
    private static final Pattern RECORDS = Pattern.compile("(?<=^Records: )\\d+");

    private final StatementContext context;
    private final DdlPlan plan;
    private final boolean definesView;
    private final List<Shard> shards;
    private final List<Shard> lagging;

    /** These freeze the session's timestamp, so that every shard fills a new column with the same NOW(). */
    private final Settings settings;

    private final Map<Shard, OkPacket> done = new LinkedHashMap<>();
    private final Map<Shard, SqlError> failed = new LinkedHashMap<>();

    SchemaChange(StatementContext context, Ddl ddl, DdlPlan plan) {
        this.definesView = ddl.kind() == Ddl.Kind.CREATE_VIEW;
        this.context = context;
        this.plan = plan;
        this.shards = List.copyOf(plan.statements().keySet());
        this.lagging = differingFromFirst();
        this.settings = context.settingsWithStoppedClock();
    }

    /** Whether an earlier change has reached only some of the shards. */
    boolean resumes() {
        return !lagging.isEmpty();
    }

    /** Whether the target table exists with the same definition on all its shards. Call before the change. */
    boolean findsTableEverywhere() {
        ShardConnection connection = OwnStatements.connect(context, shards.getFirst());
        return !resumes()
                && !definition(connection, plan.targets().getFirst().name().name())
                        .isEmpty();
    }

    List<Shard> shardsToChange() {
        return resumes() ? lagging : shards;
    }

    boolean reachedAnyShard() {
        return !done.isEmpty();
    }

    OkPacket run() {
        apply(lagging);
        if (resumes() && differingFromFirst().isEmpty() && reachedAnyShard()) {
            return outcome();
        }
        // If a lagging shard fails, stop: the others must not get further ahead, or run the DDL a second time.
        if (failed.isEmpty()) {
            apply(shards.subList(0, 1));
        }
        if (failed.isEmpty()) {
            apply(shards.stream()
                    .skip(1)
                    .filter(shard -> !lagging.contains(shard))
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
        throw cause.withMessage(partial.getMessage());
    }

    /** Runs the DDL on all shards again. Only for idempotent statements, such as TRUNCATE. */
    void repeat() {
        apply(shards);
        if (!failed.isEmpty()) {
            throw failed.values().iterator().next();
        }
    }

    /** Sums the shards' row counts for a sharded table. For other tables, every shard reports the same rows. */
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

    /** CREATE VIEW runs on the session's own connection, so that MySQL can reject a view of a temporary table. */
    private ShardConnection connect(Shard shard) {
        return definesView ? context.borrow(shard) : OwnStatements.connect(context, shard);
    }

    private List<Shard> differingFromFirst() {
        List<Shard> own = Lists.filter(shards, plan.keyspace().shards()::contains);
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
