package io.shardgate.proxy.show;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.locks.Queries;
import io.shardgate.proxy.protocol.FieldType;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.transaction.Transactions;
import io.shardgate.routing.binding.BuiltInFunctions;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.splice.Literals;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.Show;
import io.shardgate.routing.syntax.QualifiedName;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.Vindex;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** SHOW. */
public final class ShowStatement {
    private final Execution execution;
    private final Queries queries;
    private final Tokens tokens;
    private final VSchema vschema;

    private ShowStatement(Execution execution, Queries queries) {
        this.execution = execution;
        this.queries = queries;
        this.tokens = execution.tokens();
        this.vschema = execution.services().catalog().vschema();
    }

    public static OkPacket run(Execution execution, Show show, Queries queries) {
        return new ShowStatement(execution, queries).run(show);
    }

    private OkPacket run(Show show) {
        if (show instanceof Show.OfObject || show instanceof Show.OfServer) {
            refuseStoredFunctions();
        }
        return switch (show) {
            case Show.Listing listing -> Listings.run(execution, listing, queries);
            case Show.OfObject object -> Descriptions.ofObject(execution, object);
            case Show.CreateDatabase database -> Descriptions.ofKeyspace(execution, database);
            case Show.Grants grants -> Descriptions.grants(execution);
            case Show.Conditions conditions -> conditions(conditions);
            case Show.OfServer ofServer -> ofServer();
            case Show.Shards(Span filter) ->
                filtered(
                        List.of("Shards"),
                        keyspaces()
                                .flatMap(keyspace -> keyspace.shards().stream())
                                .map(shard -> List.of(shard.toString()))
                                .toList(),
                        filter);
            case Show.VschemaKeyspaces all ->
                OwnResult.send(
                        execution,
                        List.of("Keyspace", "Sharded", "Foreign Key", "Comment"),
                        keyspaces()
                                .map(keyspace -> List.of(
                                        keyspace.name(),
                                        keyspace.sharded(),
                                        keyspace.foreignKeyMode().toString().toLowerCase(Locale.ROOT),
                                        ""))
                                .toList());
            case Show.VschemaTables tables ->
                OwnResult.send(
                        execution,
                        List.of("Tables"),
                        execution.keyspace(tables.keyspace()).tables().keySet().stream()
                                .map(List::of)
                                .toList());
            case Show.VschemaVindexes vindexes -> vindexes(vindexes.table());
            case Show.UnresolvedTransactions unresolved -> UnresolvedTransactions.show(execution);
        };
    }

    /** These statements reach a shard without a plan, which is what access limits are checked on. */
    private void refuseStoredFunctions() {
        Catalog catalog = execution.services().catalog();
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

    /** MySQL applies a LIKE or WHERE, to the rows written out as a query. */
    private OkPacket filtered(List<String> columns, List<List<String>> rows, Span filter) {
        if (filter.isEmpty()) {
            return OwnResult.send(execution, columns, rows);
        }
        List<String> names = columns.stream().map(SqlTemplate::quote).toList();
        SqlTemplate condition = SqlTemplate.of(new SqlTemplate.Slice(new Span(filter.from() + 1, filter.to())));
        String heading = names.getFirst();
        if (tokens.is(filter.from(), "LIKE")) {
            heading += " AS " + SqlTemplate.quote(columns.getFirst() + " (" + tokens.name(filter.from() + 1) + ")");
            condition = SqlTemplate.of(names.getFirst() + " LIKE", condition);
        }
        String values = (rows.isEmpty() ? List.of(columns) : rows)
                .stream()
                        .map(row -> row.stream()
                                .map(cell -> Literals.hex(cell.getBytes(UTF_8), "utf8mb4") + " COLLATE utf8mb4_bin")
                                .collect(Collectors.joining(", ", "ROW(", ")")))
                        .collect(Collectors.joining(", "));
        String selected =
                Stream.concat(Stream.of(heading), names.stream().skip(1)).collect(Collectors.joining(", "));
        String query = "SELECT %s FROM (VALUES %s) AS shown (%s) WHERE %s AND ("
                .formatted(selected, values, String.join(", ", names), !rows.isEmpty());
        return queries.run(execution.derive(SqlTemplate.of(query, condition, ")"), execution.answer()));
    }

    private OkPacket conditions(Show.Conditions show) {
        Diagnostics diagnostics = execution.session().diagnostics();
        execution.answer().keepDiagnostics();
        if (show.count()) {
            String name = show.errorsOnly() ? "@@session.error_count" : "@@session.warning_count";
            int count = show.errorsOnly() ? diagnostics.errors().size() : diagnostics.count();
            new OwnResult(execution, List.of(OwnResult.unsigned(name, FieldType.LONGLONG, 21))).row(digits(count));
            return Execution.DONE;
        }
        OwnResult result = new OwnResult(
                execution,
                List.of(
                        OwnResult.text(execution, "Level", 7),
                        OwnResult.unsigned("Code", FieldType.LONG, 5),
                        OwnResult.text(execution, "Message", 512)));
        (show.errorsOnly() ? diagnostics.errors() : diagnostics.warnings())
                .stream()
                        .skip(show.offset())
                        .limit(show.limit())
                        .forEach(warning -> result.row(
                                warning.level().getBytes(US_ASCII),
                                digits(warning.code()),
                                warning.message().getBytes(ISO_8859_1)));
        return Execution.DONE;
    }

    private static byte[] digits(int number) {
        return Integer.toString(number).getBytes(US_ASCII);
    }

    private OkPacket ofServer() {
        Transactions transactions = execution.transactions();
        Lease lease = transactions.borrow(transactions.anyShard(execution.someKeyspace()));
        lease.send(execution.request(SqlTemplate.UNCHANGED, lease.shard()));
        return OneShard.relay(lease, execution.answer(), lease.names()::columns);
    }

    private OkPacket vindexes(@Nullable QualifiedName table) {
        if (table == null) {
            return OwnResult.send(
                    execution,
                    List.of("Keyspace", "Name", "Type", "Params", "Owner"),
                    keyspaces()
                            .flatMap(keyspace -> keyspace.vindexes().values().stream()
                                    .map(vindex -> vindexRow(keyspace.name(), vindex)))
                            .toList());
        }
        return OwnResult.send(
                execution,
                List.of("Columns", "Name", "Type", "Params", "Owner"),
                StoredTable.locate(table, vschema, execution.session().keyspace()).table().columnVindexes().stream()
                        .map(applied -> vindexRow(String.join(", ", applied.columns()), applied.vindex()))
                        .toList());
    }

    private static List<String> vindexRow(String first, Vindex vindex) {
        String parameters =
                vindex.params().entrySet().stream().map(Object::toString).collect(Collectors.joining("; "));
        return List.of(first, vindex.name(), vindex.type(), parameters, Objects.requireNonNullElse(vindex.owner(), ""));
    }

    private Stream<Keyspace> keyspaces() {
        return vschema.keyspaces().values().stream();
    }
}
