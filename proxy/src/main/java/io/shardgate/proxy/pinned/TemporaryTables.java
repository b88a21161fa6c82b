package io.shardgate.proxy.pinned;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.ddl.DerivedDefinition;
import io.shardgate.proxy.describing.Describer;
import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.ServerStatus;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.catalog.ColumnSchema;
import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.routing.ddl.Ddl;
import io.shardgate.routing.ddl.DdlReader;
import io.shardgate.routing.ddl.TableFromQuery;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.lexer.TokenCursor;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.QualifiedName;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.io.ByteArrayOutputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Defines a client's temporary tables. Each lives whole on the session's own connection to its keyspace's first shard.
 */
public final class TemporaryTables {
    private static final String UNNAMED = "shardgate_unnamed";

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
        boolean drops = ddl.kind() == Ddl.Kind.DROP_TABLE;
        int before = execution.session().temporaryTables().size();
        OkPacket end = drops ? drop(execution, ddl) : create(execution, ddl);
        if (!drops || execution.session().temporaryTables().size() < before) {
            execution
                    .transactions()
                    .noteIrreversible(drops ? ErrorCode.DROP_NOT_UNDONE : ErrorCode.CREATION_NOT_UNDONE);
        }
        return end;
    }

    /**
     * ALTER, TRUNCATE or DROP of a temporary table.
     *
     * @param statements runs the part of a DROP that is about stored tables
     */
    public OkPacket change(Execution execution, Ddl ddl, Consumer<Execution> statements) {
        execution.transactions().commitForDdl();
        if (ddl.kind() == Ddl.Kind.DROP_TABLE) {
            return dropBothKinds(execution, ddl, statements);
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
        Span query = ddl.query();
        try {
            if (query == null) {
                return ddl.model(execution.tokens())
                        .flatMap(model -> likeTableElsewhere(execution, table, model))
                        .map(derived -> derived.create(execution.answer(), this::define))
                        .orElseGet(() -> define(execution));
            }
            return createFromQuery(execution, ddl, table, query);
        } finally {
            unpinIfUnused(execution, table.keyspace());
        }
    }

    private OkPacket define(Execution execution) {
        Ddl ddl = DdlReader.read(new TokenCursor(execution.tokens()));
        TableName table = nameOf(execution, ddl.targets().getFirst());
        SqlTemplate sql = SqlTemplate.of(
                "CREATE TEMPORARY",
                localText(execution, ddl, table).text(1, execution.tokens().count()));
        return define(execution, table, execution.request(sql, shardOf(execution, table)));
    }

    private OkPacket define(Execution execution, TableName table, Request definition) {
        Lease lease = lease(execution, table);
        OkPacket end = send(execution, lease, definition);
        execution.session().temporaryTables().put(table, TemporarySchema.read(lease, table));
        return end;
    }

    /** Empty where the temporary table's own shard has the model. */
    private static Optional<DerivedDefinition> likeTableElsewhere(
            Execution execution, TableName table, QualifiedName name) {
        PlanningContext context = execution.planningContext();
        Resolution.Found model = StoredTable.locate(name, context.catalog(), context.keyspace());
        Shard shard = StoredTable.shardsOf(model.keyspace(), model.table()).getFirst();
        return shard.equals(shardOf(execution, table))
                ? Optional.empty()
                : Optional.of(DerivedDefinition.like(
                        execution,
                        table,
                        execution.transactions().probe(shard),
                        model.table().name()));
    }

    private OkPacket createFromQuery(Execution execution, Ddl ddl, TableName table, Span query) {
        boolean existed = execution.session().temporaryTables().containsKey(table);
        Execution rows = execution.derive(SqlTemplate.of(new SqlTemplate.Slice(query)), new Answer(null, null));
        int width = Describer.describe(rows).columns().size();
        Planning.Planned planned = Planning.plan(rows);
        Plan.Routed routed = planned.routed();
        if (routed.footprint().namedLocks()) {
            throw ErrorCode.UNSUPPORTED.error("GET_LOCK and its kin in CREATE TEMPORARY TABLE .. SELECT");
        }
        boolean hidesSource =
                routed.footprint().uses().stream().anyMatch(use -> use.table().equals(table));
        boolean local =
                !routed.effects().usesTables() || shardOf(execution, table).equals(routed.describedOn());
        boolean inTransaction = !execution.session().autocommit()
                || (execution.transactions().statusFlags() & ServerStatus.IN_TRANSACTION) != 0;
        // Such a table gets its name once it is filled, and renaming it commits.
        if (hidesSource && (inTransaction || !local)) {
            throw ErrorCode.UNSUPPORTED.error("CREATE TEMPORARY TABLE .. SELECT from the table that it will hide, "
                    + (local ? "in a transaction" : "on another shard"));
        }
        TableName filled = hidesSource ? new TableName(table.keyspace(), UNNAMED) : table;
        OkPacket end;
        if (local) {
            Splice text = localText(execution, ddl, table);
            text.replace(ddl.targets().getFirst().span(), SqlTemplate.quote(filled.name()));
            Request definition = execution.request(
                    SqlTemplate.of(
                            "CREATE TEMPORARY",
                            text.text(1, TableFromQuery.endOfDefinition(query, execution.tokens()))),
                    shardOf(execution, table));
            end = define(execution, filled, withColumnsOf(planned, definition, shardOf(execution, table)));
        } else {
            // Creating the scratch table commits, so that takes a second connection.
            TableFromQuery plan = TableFromQuery.plan(ddl, execution.tokens(), execution.planningContext());
            end = DerivedDefinition.ofQuery(
                            execution, plan, execution.transactions().probe(plan.shard()))
                    .create(execution.answer(), this::define);
        }
        return existed ? end : fill(execution, filled, table, width, query);
    }

    /** Has MySQL derive the columns from the query, without running it on this shard's rows alone. */
    private static Request withColumnsOf(Planning.Planned query, Request definition, Shard shard) {
        Request select =
                query.execution().request(SqlTemplate.of(" AS (", query.routed().sql(), ") LIMIT 0"), shard);
        ByteArrayOutputStream sql = new ByteArrayOutputStream();
        sql.writeBytes(definition.sql());
        sql.writeBytes(select.sql());
        return new Request(sql.toByteArray(), select.parameters());
    }

    /** The query's columns come last in the table. */
    private OkPacket fill(Execution execution, TableName table, TableName finalName, int width, Span query) {
        List<ColumnSchema> all =
                requireNonNull(execution.session().temporaryTables().get(table)).columns();
        String head = "%s INTO %s.%s (%s)"
                .formatted(
                        TableFromQuery.verb(query, execution.tokens()),
                        SqlTemplate.quote(table.keyspace()),
                        SqlTemplate.quote(table.name()),
                        all.subList(all.size() - width, all.size()).stream()
                                .map(column -> SqlTemplate.quote(column.name()))
                                .collect(Collectors.joining(", ")));
        try {
            OkPacket end = queries.apply(
                    execution.derive(SqlTemplate.of(head, new SqlTemplate.Slice(query)), execution.answer()));
            if (!table.equals(finalName)) {
                execution.transactions().commit();
                Lease lease = lease(execution, table);
                String rename = "ALTER TABLE %s RENAME %s"
                        .formatted(SqlTemplate.quote(table.name()), SqlTemplate.quote(finalName.name()));
                lease.send(execution.textRequest(SqlTemplate.of(rename), lease.shard()));
                lease.read().drain();
                execution.session().temporaryTables().remove(table);
                execution.session().temporaryTables().put(finalName, TemporarySchema.read(lease, finalName));
            }
            return end;
        } catch (SqlError e) {
            lease(execution, table).settle();
            drop(execution, table);
            throw e;
        }
    }

    /** The stored tables go first, as only that can fail, and then MySQL drops none. */
    private OkPacket dropBothKinds(Execution execution, Ddl ddl, Consumer<Execution> statements) {
        refuseRepeats(execution, ddl);
        List<SqlTemplate> stored = ddl.targets().stream()
                .filter(name -> !isTemporary(execution, name))
                .map(name -> SqlTemplate.of(new SqlTemplate.Slice(name.span())))
                .toList();
        List<TableName> temporary = ddl.targets().stream()
                .filter(name -> isTemporary(execution, name))
                .map(name -> nameOf(execution, name))
                .toList();
        if (!stored.isEmpty()) {
            Span head = new Span(0, ddl.targets().getFirst().span().from());
            statements.accept(execution.derive(
                    SqlTemplate.of(new SqlTemplate.Slice(head), SqlTemplate.join(",", stored)), execution.answer()));
        }
        temporary.forEach(table -> drop(execution, table));
        return Execution.DONE;
    }

    private static void refuseRepeats(Execution execution, Ddl ddl) {
        Set<TableName> seen = new HashSet<>();
        for (QualifiedName name : ddl.targets()) {
            if (!seen.add(nameOf(execution, name))) {
                // MySQL words the error.
                execution
                        .transactions()
                        .borrow(shardOf(execution, nameOf(execution, name)))
                        .execute("DROP TEMPORARY TABLE %1$s, %1$s".formatted(SqlTemplate.quote(name.name())));
            }
        }
    }

    private OkPacket drop(Execution execution, Ddl ddl) {
        refuseRepeats(execution, ddl);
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
        tables.stream().filter(own::containsKey).forEach(table -> drop(execution, table));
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
        ddl.requalify(splice, table.keyspace(), table.name());
        return splice;
    }

    private Lease lease(Execution execution, TableName table) {
        return pins.pin(shardOf(execution, table), Pins.Reason.TEMPORARY_TABLES);
    }

    private static Shard shardOf(Execution execution, TableName table) {
        return execution.keyspace(table.keyspace()).shards().getFirst();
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
