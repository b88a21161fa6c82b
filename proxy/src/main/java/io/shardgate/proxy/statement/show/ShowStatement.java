package io.shardgate.proxy.statement.show;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.proxy.statement.query.QueryRunner;
import io.shardgate.proxy.transaction.recovery.Recovery;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.statement.Show;
import io.shardgate.routing.semantics.binding.BuiltInFunctions;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.Vindex;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Dispatches SHOW statements, and answers those about the vschema, warnings and the server. */
public final class ShowStatement {
    private final StatementContext context;
    private final QueryRunner queries;
    private final Tokens tokens;
    private final VSchema vschema;

    public ShowStatement(StatementContext context, QueryRunner queries) {
        this.context = context;
        this.queries = queries;
        this.tokens = context.tokens();
        this.vschema = context.catalog().vschema();
    }

    public OkPacket run(Show show, Recovery recovery) {
        if (show instanceof Show.OfObject || show instanceof Show.OfServer) {
            refuseStoredFunctions();
        }
        return switch (show) {
            case Show.Listing listing -> Listings.run(context, listing, queries);
            case Show.OfObject object -> Descriptions.ofObject(context, object);
            case Show.CreateDatabase database -> Descriptions.ofKeyspace(context, database);
            case Show.Grants grants -> Descriptions.grants(context);
            case Show.Conditions conditions -> conditions(conditions);
            case Show.OfServer ofServer ->
                Descriptions.ask(
                        context,
                        context.transactions()
                                .borrowToRead(context.transactions().anyShard(context.someKeyspace())),
                        SqlTemplate.UNCHANGED);
            case Show.Shards(Span filter) ->
                filtered(
                        List.of("Shards"),
                        vschema.shards().map(shard -> List.of(shard.toString())).toList(),
                        filter);
            case Show.VschemaKeyspaces all ->
                OwnResult.send(
                        context,
                        List.of("Keyspace", "Sharded", "Foreign Key", "Comment"),
                        Lists.map(vschema.keyspaces().values(), ShowStatement::keyspaceRow));
            case Show.VschemaTables tables ->
                OwnResult.send(
                        context,
                        List.of("Tables"),
                        Lists.map(context.keyspace(tables.keyspace()).tables().keySet(), List::of));
            case Show.VschemaVindexes vindexes -> vindexes(vindexes.table());
            case Show.UnresolvedTransactions unresolved -> UnresolvedTransactions.show(context, recovery);
        };
    }

    /** These statements reach a shard unplanned, so a stored function in them would escape the access checks. */
    private void refuseStoredFunctions() {
        Catalog catalog = context.catalog();
        for (int index = 0; index < tokens.count(); index++) {
            String name = tokens.name(index);
            if (tokens.is(index + 1, "(")
                    && (!BuiltInFunctions.isNamedAt(tokens, index)
                            || catalog.functions().keySet().stream()
                                    .anyMatch(keyspace -> catalog.hasFunction(keyspace, name)))) {
                throw ErrorCode.UNSUPPORTED.error("a stored function in SHOW");
            }
        }
    }

    /** Has MySQL apply the LIKE or WHERE, by sending the rows as a VALUES table. */
    private OkPacket filtered(List<String> columns, List<List<String>> rows, Span filter) {
        if (filter.isEmpty()) {
            return OwnResult.send(context, columns, rows);
        }
        List<String> names = Lists.map(columns, SqlTemplate::quote);
        SqlTemplate condition = SqlTemplate.of(new Span(filter.from() + 1, filter.to()));
        String heading = names.getFirst();
        if (tokens.is(filter.from(), "LIKE")) {
            heading += " AS " + SqlTemplate.quote(columns.getFirst() + " (" + tokens.name(filter.from() + 1) + ")");
            condition = SqlTemplate.of(names.getFirst() + " LIKE", condition);
        }
        String values = Lists.join(
                ", ",
                (rows.isEmpty() ? List.of(columns) : rows),
                row -> row.stream()
                        .map(cell -> Literals.hex(cell.getBytes(UTF_8), "utf8mb4") + " COLLATE utf8mb4_bin")
                        .collect(Collectors.joining(", ", "ROW(", ")")));
        String selected =
                Stream.concat(Stream.of(heading), names.stream().skip(1)).collect(Collectors.joining(", "));
        String query = "SELECT %s FROM (VALUES %s) AS shown (%s) WHERE %s AND ("
                .formatted(selected, values, String.join(", ", names), !rows.isEmpty());
        return queries.run(context.derive(SqlTemplate.of(query, condition, ")"), context.answer()));
    }

    private OkPacket conditions(Show.Conditions show) {
        Diagnostics diagnostics = context.session().diagnostics();
        context.answer().keepDiagnostics();
        if (show.count()) {
            String name = show.errorsOnly() ? "@@session.error_count" : "@@session.warning_count";
            int count = show.errorsOnly() ? diagnostics.errors().size() : diagnostics.count();
            new OwnResult(context, List.of(OwnResult.unsigned(name, FieldType.LONGLONG, 21))).row(digits(count));
            return StatementContext.DONE;
        }
        OwnResult result = new OwnResult(
                context,
                List.of(
                        OwnResult.text(context, "Level", 7),
                        OwnResult.unsigned("Code", FieldType.LONG, 5),
                        OwnResult.text(context, "Message", 512)));
        List<Warning> listed = show.errorsOnly() ? diagnostics.errors() : diagnostics.warnings();
        for (Warning warning :
                listed.stream().skip(show.offset()).limit(show.limit()).toList()) {
            byte[] message = warning.message().getBytes(ISO_8859_1);
            result.row(warning.level().getBytes(US_ASCII), digits(warning.code()), message);
        }
        return StatementContext.DONE;
    }

    private static byte[] digits(int number) {
        return Integer.toString(number).getBytes(US_ASCII);
    }

    private OkPacket vindexes(@Nullable QualifiedName table) {
        if (table == null) {
            Stream<List<String>> rows = vschema.keyspaces().values().stream()
                    .flatMap(keyspace ->
                            keyspace.vindexes().values().stream().map(vindex -> vindexRow(keyspace.name(), vindex)));
            return OwnResult.send(context, List.of("Keyspace", "Name", "Type", "Params", "Owner"), rows.toList());
        }
        return OwnResult.send(
                context,
                List.of("Columns", "Name", "Type", "Params", "Owner"),
                Lists.map(
                        StoredTable.locate(table, vschema, context.session().keyspace())
                                .table()
                                .columnVindexes(),
                        applied -> vindexRow(String.join(", ", applied.columns()), applied.vindex())));
    }

    private static List<String> vindexRow(String first, Vindex vindex) {
        String parameters = Lists.join("; ", vindex.params().entrySet(), Object::toString);
        return List.of(first, vindex.name(), vindex.type(), parameters, Objects.requireNonNullElse(vindex.owner(), ""));
    }

    private static List<?> keyspaceRow(Keyspace keyspace) {
        String mode = keyspace.foreignKeyMode().toString().toLowerCase(Locale.ROOT);
        return List.of(keyspace.name(), keyspace.sharded(), mode, "");
    }
}
