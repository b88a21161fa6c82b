package io.shardgate.proxy.pinned;

import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.describing.Describer;
import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.ServerStatus;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.routing.ddl.Ddl;
import io.shardgate.routing.ddl.DdlReader;
import io.shardgate.routing.ddl.TableFromQuery;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.lexer.TokenCursor;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.Footprint;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.QualifiedName;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Defines a client's temporary tables. Each lives whole on the session's own connection to its keyspace's first shard.
 */
public final class TemporaryTables {
    private final Pins pins;
    private final Function<Execution, OkPacket> queries;

    /** @param queries runs a statement that reads or writes rows */
    public TemporaryTables(Pins pins, Function<Execution, OkPacket> queries) {
        this.pins = pins;
        this.queries = queries;
    }

    /** Whether DDL that doesn't say TEMPORARY is about a temporary table all the same. */
    public static boolean concern(Execution execution, Ddl ddl) {
        return (ddl.kind() == Ddl.Kind.ALTER_TABLE
                        || ddl.kind() == Ddl.Kind.TRUNCATE_TABLE
                        || ddl.kind() == Ddl.Kind.DROP_TABLE)
                && ddl.targets().stream().anyMatch(name -> isTemporary(execution, name));
    }

    /** CREATE TEMPORARY TABLE or DROP TEMPORARY TABLE, neither of which commits. */
    public OkPacket run(Execution outer) {
        Tokens tokens = outer.tokens();
        if (!tokens.is(2, "TABLE") && !tokens.is(2, "TABLES")) {
            throw tokens.syntaxError("expected TABLE", 2);
        }
        Execution execution = outer.derive(
                SqlTemplate.of(tokens.word(0), new SqlTemplate.Slice(new Span(2, tokens.count()))), outer.answer());
        Ddl ddl = DdlReader.read(new TokenCursor(execution.tokens()));
        if ((execution.transactions().statusFlags() & ServerStatus.IN_READ_ONLY_TRANSACTION) != 0) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
        return ddl.kind() == Ddl.Kind.DROP_TABLE ? drop(execution, ddl) : create(execution, ddl);
    }

    /** ALTER, TRUNCATE or DROP of a temporary table. */
    public OkPacket change(Execution execution, Ddl ddl) {
        if (!ddl.targets().stream().allMatch(name -> isTemporary(execution, name))) {
            throw ErrorCode.UNSUPPORTED.error("dropping temporary and stored tables in one statement");
        }
        execution.transactions().commitForDdl();
        if (ddl.kind() == Ddl.Kind.DROP_TABLE) {
            return drop(execution, ddl);
        }
        TableName table = nameOf(execution, ddl.targets().getFirst());
        Lease lease = lease(execution, table);
        OkPacket end = send(
                execution,
                lease,
                execution.request(localText(execution, ddl, table).statement(), lease.shard()));
        TableName now = ddl.renames().isEmpty()
                ? table
                : nameOf(execution, ddl.renames().getLast().to());
        execution.session().temporaryTables().remove(table);
        execution.session().temporaryTables().put(now, TemporarySchema.read(lease, now));
        return end;
    }

    private OkPacket create(Execution execution, Ddl ddl) {
        TableName table = nameOf(execution, ddl.targets().getFirst());
        Tokens tokens = execution.tokens();
        Span query = ddl.query();
        boolean existed = execution.session().temporaryTables().containsKey(table);
        Splice text = localText(execution, ddl, table);
        Lease lease = lease(execution, table);
        try {
            Request definition = execution.request(
                    SqlTemplate.of("CREATE TEMPORARY", text.text(1, query == null ? tokens.count() : query.from())),
                    lease.shard());
            Execution rows = query == null
                    ? null
                    : execution.derive(SqlTemplate.of(new SqlTemplate.Slice(query)), new Answer(null, null));
            int width = rows == null ? 0 : Describer.describe(rows).columns().size();
            OkPacket end = send(
                    execution,
                    lease,
                    rows == null ? definition : withColumnsOf(rows, definition, table, lease.shard()));
            TableSchema schema = TemporarySchema.read(lease, table);
            execution.session().temporaryTables().put(table, schema);
            return query == null || existed ? end : fill(execution, schema, width, query);
        } finally {
            unpinIfUnused(execution, table.keyspace());
        }
    }

    /** Has MySQL derive the columns from the query, without running it on this shard's rows alone. */
    private static Request withColumnsOf(Execution query, Request definition, TableName table, Shard shard) {
        Planning.Planned planned = Planning.plan(query);
        Footprint footprint = planned.routed().footprint();
        if (footprint.namedLocks()
                || (planned.routed().effects().usesTables()
                        && !shard.equals(planned.routed().describedOn()))) {
            throw ErrorCode.UNSUPPORTED.error(
                    "CREATE TEMPORARY TABLE .. SELECT from tables that its shard doesn't define");
        }
        if (footprint.uses().stream().anyMatch(use -> use.table().equals(table))) {
            throw ErrorCode.UNSUPPORTED.error("CREATE TEMPORARY TABLE .. SELECT from the table that it will hide");
        }
        Request select = planned.execution()
                .request(SqlTemplate.of(" SELECT * FROM (", planned.routed().sql(), ") AS `rows` LIMIT 0"), shard);
        ByteArrayOutputStream sql = new ByteArrayOutputStream();
        sql.writeBytes(definition.sql());
        sql.writeBytes(select.sql());
        return new Request(sql.toByteArray(), select.parameters());
    }

    /** The query's columns come last in the table. */
    private OkPacket fill(Execution execution, TableSchema schema, int width, Span query) {
        String verb = TableFromQuery.verb(query, execution.tokens());
        String columns = schema.columns().stream()
                .skip((long) schema.columns().size() - width)
                .map(column -> SqlTemplate.quote(column.name()))
                .collect(Collectors.joining(", "));
        String head = "%s INTO %s.%s (%s)"
                .formatted(
                        verb,
                        SqlTemplate.quote(schema.name().keyspace()),
                        SqlTemplate.quote(schema.name().name()),
                        columns);
        try {
            return queries.apply(
                    execution.derive(SqlTemplate.of(head, new SqlTemplate.Slice(query)), execution.answer()));
        } catch (SqlError e) {
            lease(execution, schema.name()).settle();
            drop(execution, schema.name());
            throw e;
        }
    }

    private OkPacket drop(Execution execution, Ddl ddl) {
        List<TableName> tables =
                ddl.targets().stream().map(name -> nameOf(execution, name)).toList();
        Map<TableName, TableSchema> own = execution.session().temporaryTables();
        List<String> missing = tables.stream()
                .filter(table -> !own.containsKey(table))
                .map(TableName::toString)
                .toList();
        if (!missing.isEmpty() && !execution.tokens().is(2, "IF")) {
            throw ErrorCode.UNKNOWN_TEMPORARY_TABLE.error(String.join(",", missing));
        }
        missing.forEach(name -> execution.note(ErrorCode.UNKNOWN_TEMPORARY_TABLE.error(name)));
        tables.stream().distinct().filter(own::containsKey).forEach(table -> drop(execution, table));
        return Execution.DONE;
    }

    private void drop(Execution execution, TableName table) {
        lease(execution, table).execute("DROP TEMPORARY TABLE " + SqlTemplate.quote(table.name()));
        execution.session().temporaryTables().remove(table);
        unpinIfUnused(execution, table.keyspace());
    }

    private static OkPacket send(Execution execution, Lease lease, Request request) {
        lease.send(request);
        OkPacket end = lease.read().drain();
        execution.answer().raise(lease.diagnostics(end));
        return end;
    }

    /** The statement without keyspace names, all of which must be the table's. */
    private static Splice localText(Execution execution, Ddl ddl, TableName table) {
        Splice splice = new Splice(execution.tokens().count());
        for (QualifiedName name : ddl.names()) {
            if (!nameOf(execution, name).keyspace().equals(table.keyspace())) {
                throw ErrorCode.UNSUPPORTED.error("a definition that names tables of several keyspaces");
            }
            splice.replace(name.span(), SqlTemplate.quote(name.name()));
        }
        return splice;
    }

    private Lease lease(Execution execution, TableName table) {
        return pins.pin(execution.keyspace(table.keyspace()).shards().getFirst(), Pins.Reason.TEMPORARY_TABLES);
    }

    private void unpinIfUnused(Execution execution, String keyspace) {
        if (execution.session().temporaryTables().keySet().stream()
                .noneMatch(table -> table.keyspace().equals(keyspace))) {
            pins.unpin(execution.keyspace(keyspace).shards().getFirst(), Pins.Reason.TEMPORARY_TABLES);
        }
    }

    private static boolean isTemporary(Execution execution, QualifiedName name) {
        PlanningContext context = execution.planningContext();
        return context.catalog().temporaryTable(name, context.keyspace()).isPresent();
    }

    private static TableName nameOf(Execution execution, QualifiedName name) {
        return new TableName(execution.keyspace(name.keyspace()).name(), name.name());
    }
}
