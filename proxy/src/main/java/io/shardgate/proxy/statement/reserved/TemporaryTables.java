package io.shardgate.proxy.statement.reserved;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.describe.Describer;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.statement.ddl.DerivedDefinition;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.planner.ddl.DdlReader;
import io.shardgate.routing.planner.ddl.TableFromQuery;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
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
import java.util.function.Supplier;

/**
 * DDL for temporary tables. Each is unsharded, and lives on a reserved connection to its keyspace's first shard.
 * {@code queries} runs the INSERT .. SELECT that fills a table.
 */
public record TemporaryTables(
        ReservedConnections reserved, Supplier<ControlPlane> control, Function<StatementContext, OkPacket> queries) {
    private static final String UNNAMED = "shardgate_unnamed";

    /** Whether an ALTER, TRUNCATE or DROP TABLE without the word TEMPORARY targets a temporary table. */
    public static boolean concern(StatementContext context, Ddl ddl) {
        return (ddl.kind() == Ddl.Kind.ALTER_TABLE
                        || ddl.kind() == Ddl.Kind.TRUNCATE_TABLE
                        || ddl.kind() == Ddl.Kind.DROP_TABLE)
                && ddl.targets().stream().anyMatch(name -> isTemporary(context, name));
    }

    /** CREATE TEMPORARY TABLE or DROP TEMPORARY TABLE, neither of which commits. */
    public OkPacket run(StatementContext outer) {
        Tokens tokens = outer.tokens();
        StatementContext context =
                outer.derive(SqlTemplate.of(tokens.word(0), new Span(2, tokens.count())), outer.answer());
        Ddl ddl = DdlReader.read(new TokenCursor(context.tokens()));
        if (context.transactions().isInReadOnlyTransaction()) {
            throw ErrorCode.READ_ONLY_TRANSACTION.error();
        }
        boolean drops = ddl.kind() == Ddl.Kind.DROP_TABLE;
        int before = context.session().temporaryTables().size();
        OkPacket end = drops ? drop(context, ddl) : create(context, ddl);
        if (!drops || context.session().temporaryTables().size() < before) {
            context.transactions().noteIrreversible(drops ? ErrorCode.DROP_NOT_UNDONE : ErrorCode.CREATION_NOT_UNDONE);
        }
        return end;
    }

    /** ALTER, TRUNCATE or DROP of a temporary table. {@code statements} drops any base tables that a DROP names. */
    public OkPacket change(StatementContext context, Ddl ddl, Consumer<StatementContext> statements) {
        context.transactions().commitForDdl();
        if (ddl.kind() == Ddl.Kind.DROP_TABLE) {
            return dropBothKinds(context, ddl, statements);
        }
        TableName table = nameOf(context, ddl.targets().getFirst());
        ShardConnection connection = connectionTo(context, table);
        OkPacket end = context.execute(
                connection, context.request(localText(context, ddl, table).statement(), connection.shard()));
        TableName now = ddl.renames().isEmpty()
                ? table
                : nameOf(context, ddl.renames().getLast().to());
        context.session().temporaryTables().remove(table);
        context.session().temporaryTables().put(now, TemporarySchema.read(connection, now));
        return end;
    }

    private OkPacket create(StatementContext context, Ddl ddl) {
        TableName table = nameOf(context, ddl.targets().getFirst());
        Span query = ddl.query();
        try {
            if (query == null) {
                return ddl.model(context.tokens())
                        .flatMap(model -> likeTableElsewhere(context, table, model))
                        .map(derived -> derived.create(context.answer(), this::define))
                        .orElseGet(() -> define(context));
            }
            return createFromQuery(context, ddl, table, query);
        } finally {
            unreserveIfUnused(context, table);
        }
    }

    private OkPacket define(StatementContext context) {
        Ddl ddl = DdlReader.read(new TokenCursor(context.tokens()));
        TableName table = nameOf(context, ddl.targets().getFirst());
        SqlTemplate sql = SqlTemplate.of(
                "CREATE TEMPORARY",
                localText(context, ddl, table).text(1, context.tokens().count()));
        return define(context, table, context.request(sql, shardOf(context, table)));
    }

    private OkPacket define(StatementContext context, TableName table, Request definition) {
        ShardConnection connection = connectionTo(context, table);
        OkPacket end = context.execute(connection, definition);
        context.session().temporaryTables().put(table, TemporarySchema.read(connection, table));
        return end;
    }

    /** Expands {@code LIKE source} if the source table is on another shard than the temporary table. */
    private Optional<DerivedDefinition> likeTableElsewhere(
            StatementContext context, TableName table, QualifiedName name) {
        PlanningContext planning = context.planningContext();
        Resolution.Found model = planning.locate(name);
        Shard shard = model.keyspace().shardsOf(model.table()).getFirst();
        return shard.equals(shardOf(context, table))
                ? Optional.empty()
                : Optional.of(DerivedDefinition.like(
                        context,
                        control.get(),
                        table,
                        context.transactions().sideConnection(shard),
                        model.table().name()));
    }

    private OkPacket createFromQuery(StatementContext context, Ddl ddl, TableName table, Span query) {
        boolean existed = context.session().temporaryTables().containsKey(table);
        StatementContext rows = context.derive(SqlTemplate.of(query), ResultStream.discarding());
        int width = Describer.describe(rows).columns().size();
        Planning.Planned planned = Planning.plan(rows);
        Plan.Routed routed = planned.routed();
        if (routed.accessed().namedLocks()) {
            throw ErrorCode.UNSUPPORTED.error("GET_LOCK and its kin in CREATE TEMPORARY TABLE .. SELECT");
        }
        boolean hidesSource =
                routed.accessed().uses().stream().anyMatch(use -> use.table().equals(table));
        boolean local = !routed.effects().has(Effects.Trait.USES_TABLES)
                || shardOf(context, table).equals(routed.describedOn());
        boolean inTransaction = !context.transactions().autocommits();
        // A table that hides its own source is filled under another name and then renamed, which commits.
        if (hidesSource && (inTransaction || !local)) {
            throw ErrorCode.UNSUPPORTED.error("CREATE TEMPORARY TABLE .. SELECT from the table that it will hide, "
                    + (local ? "in a transaction" : "on another shard"));
        }
        TableName filled = hidesSource ? new TableName(table.keyspace(), UNNAMED) : table;
        OkPacket end;
        if (local) {
            Splice text = localText(context, ddl, table);
            text.replace(ddl.targets().getFirst().span(), SqlTemplate.quote(filled.name()));
            Request definition = context.request(
                    SqlTemplate.of(
                            "CREATE TEMPORARY", text.text(1, TableFromQuery.endOfDefinition(query, context.tokens()))),
                    shardOf(context, table));
            end = define(context, filled, withColumnsOf(planned, definition, shardOf(context, table)));
        } else {
            // Creating the scratch table commits implicitly, so it needs a second connection.
            TableFromQuery plan = TableFromQuery.plan(ddl, context.tokens(), context.planningContext());
            end = DerivedDefinition.ofQuery(
                            context, control.get(), plan, context.transactions().sideConnection(plan.shard()))
                    .create(context.answer(), this::define);
        }
        return existed ? end : fill(context, filled, table, width, query);
    }

    /** Appends {@code AS (query) LIMIT 0}, so that MySQL derives the columns without copying this shard's rows. */
    private static Request withColumnsOf(Planning.Planned query, Request definition, Shard shard) {
        Request select =
                query.context().request(SqlTemplate.of(" AS (", query.routed().sql(), ") LIMIT 0"), shard);
        ByteArrayOutputStream sql = new ByteArrayOutputStream();
        sql.writeBytes(definition.sql());
        sql.writeBytes(select.sql());
        return new Request(sql.toByteArray(), select.parameters());
    }

    /** Fills the table with INSERT .. SELECT. The query supplies the table's last {@code width} columns. */
    private OkPacket fill(StatementContext context, TableName table, TableName finalName, int width, Span query) {
        List<ColumnSchema> all =
                requireNonNull(context.session().temporaryTables().get(table)).columns();
        List<ColumnSchema> selected = all.subList(all.size() - width, all.size());
        String head = "%s INTO %s (%s)"
                .formatted(
                        TableFromQuery.verb(query, context.tokens()),
                        SqlTemplate.quote(table.keyspace(), table.name()),
                        Lists.join(", ", selected, column -> SqlTemplate.quote(column.name())));
        try {
            OkPacket end = queries.apply(context.derive(SqlTemplate.of(head, query), context.answer()));
            if (!table.equals(finalName)) {
                context.transactions().commit();
                ShardConnection connection = connectionTo(context, table);
                String rename = "ALTER TABLE %s RENAME %s"
                        .formatted(SqlTemplate.quote(table.name()), SqlTemplate.quote(finalName.name()));
                connection.execute(context.textRequest(SqlTemplate.of(rename), connection.shard()));
                context.session().temporaryTables().remove(table);
                context.session().temporaryTables().put(finalName, TemporarySchema.read(connection, finalName));
            }
            return end.withWarningsInInfo(context.answer().diagnostics().count());
        } catch (SqlError e) {
            connectionTo(context, table).settle();
            drop(context, table);
            throw e;
        }
    }

    /** Drops the base tables first: only that step can fail, and a failed DROP TABLE must drop nothing. */
    private OkPacket dropBothKinds(StatementContext context, Ddl ddl, Consumer<StatementContext> statements) {
        refuseRepeats(context, ddl);
        List<SqlTemplate> stored = ddl.targets().stream()
                .filter(name -> !isTemporary(context, name))
                .map(name -> SqlTemplate.of(name.span()))
                .toList();
        List<TableName> temporary = ddl.targets().stream()
                .filter(name -> isTemporary(context, name))
                .map(name -> nameOf(context, name))
                .toList();
        if (!stored.isEmpty()) {
            Span head = new Span(0, ddl.targets().getFirst().span().from());
            statements.accept(context.derive(SqlTemplate.of(head, SqlTemplate.join(",", stored)), context.answer()));
        }
        temporary.forEach(table -> drop(context, table));
        return StatementContext.DONE;
    }

    private static void refuseRepeats(StatementContext context, Ddl ddl) {
        Set<TableName> seen = new HashSet<>();
        for (QualifiedName name : ddl.targets()) {
            if (!seen.add(nameOf(context, name))) {
                // Let MySQL raise its own error for a table that is named twice.
                context.borrow(shardOf(context, nameOf(context, name)))
                        .execute("DROP TEMPORARY TABLE %1$s, %1$s".formatted(SqlTemplate.quote(name.name())));
            }
        }
    }

    private OkPacket drop(StatementContext context, Ddl ddl) {
        refuseRepeats(context, ddl);
        List<TableName> tables = Lists.map(ddl.targets(), name -> nameOf(context, name));
        Map<TableName, TableSchema> own = context.session().temporaryTables();
        List<String> missing = tables.stream()
                .filter(table -> !own.containsKey(table))
                .map(TableName::toString)
                .toList();
        if (!missing.isEmpty() && !ddl.conditional()) {
            throw ErrorCode.UNKNOWN_TEMPORARY_TABLE.error(String.join(",", missing));
        }
        missing.forEach(name -> context.note(ErrorCode.UNKNOWN_TEMPORARY_TABLE.error(name)));
        tables.stream().filter(own::containsKey).forEach(table -> drop(context, table));
        return StatementContext.DONE;
    }

    private void drop(StatementContext context, TableName table) {
        connectionTo(context, table).execute("DROP TEMPORARY TABLE " + SqlTemplate.quote(table.name()));
        context.session().temporaryTables().remove(table);
        unreserveIfUnused(context, table);
    }

    /** The statement with its keyspace qualifiers removed. All of them must name the table's keyspace. */
    private static Splice localText(StatementContext context, Ddl ddl, TableName table) {
        Splice splice = new Splice(context.tokens().count());
        for (QualifiedName name : ddl.names()) {
            if (!nameOf(context, name).keyspace().equals(table.keyspace())) {
                throw ErrorCode.UNSUPPORTED.error("a definition that names tables of several keyspaces");
            }
            splice.replace(name.span(), SqlTemplate.quote(name.name()));
        }
        ddl.requalify(splice, table.keyspace(), table.name());
        return splice;
    }

    private ShardConnection connectionTo(StatementContext context, TableName table) {
        return reserved.reserve(shardOf(context, table), ReservedConnections.Reason.TEMPORARY_TABLES);
    }

    private static Shard shardOf(StatementContext context, TableName table) {
        return context.keyspace(table.keyspace()).shards().getFirst();
    }

    private void unreserveIfUnused(StatementContext context, TableName table) {
        Set<TableName> left = context.session().temporaryTables().keySet();
        if (left.stream().map(TableName::keyspace).noneMatch(table.keyspace()::equals)) {
            reserved.unreserve(shardOf(context, table), ReservedConnections.Reason.TEMPORARY_TABLES);
        }
    }

    private static boolean isTemporary(StatementContext context, QualifiedName name) {
        PlanningContext planning = context.planningContext();
        return planning.catalog().temporaryTable(name, planning.keyspace()).isPresent();
    }

    private static TableName nameOf(StatementContext context, QualifiedName name) {
        return new TableName(context.keyspace(name.keyspace()).name(), name.name());
    }
}
