package io.shardgate.proxy.execution.exchange;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.rows.IntermediateTable;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Has MySQL prepare the client's own statement. That gives the errors of one MySQL before any row moves, and the
 * result's columns as they would be without copies.
 */
public final class OriginalColumns {
    private final ExchangePlan.Original original;
    private final StatementDescription description;

    private OriginalColumns(ExchangePlan.Original original, StatementDescription description) {
        this.original = original;
        this.description = description;
    }

    /** {@code home} gives a connection to a shard of the plan's home keyspace, should MySQL have to be asked. */
    public static OriginalColumns of(
            StatementContext context, ExchangePlan.Original original, Supplier<ShardConnection> home) {
        return new OriginalColumns(
                original,
                context.services()
                        .descriptions()
                        .get(original, context.session().settings(), () -> describe(context, original, home.get())));
    }

    /** {@code connection} is to a shard of the plan's home keyspace. */
    public static StatementDescription describe(
            StatementContext context, ExchangePlan.Original original, ShardConnection connection) {
        original.standIns().forEach(standIn -> IntermediateTable.create(connection, standIn.layout()));
        StatementDescription described = connection
                .use(context.session().settings())
                .describe(context.rendering()
                        .render(original.sql(), connection.shard())
                        .text());
        MysqlCharset charset = context.session().resultCharset();
        List<ColumnDefinition> columns = connection.names().columns(described.columns()).stream()
                .map(column -> original.standIns().stream()
                        .filter(standIn -> Arrays.equals(
                                column.originalTable(),
                                charset.encode(standIn.layout().table())))
                        .findFirst()
                        .map(standIn -> column.withSchema(
                                        charset.encode(standIn.table().keyspace()))
                                .withTable(
                                        column.table(),
                                        charset.encode(standIn.table().name())))
                        .orElse(column))
                .toList();
        return new StatementDescription(described.parameters(), columns, 0);
    }

    /** The columns to show for a result that has come with these. */
    List<ColumnDefinition> inPlaceOf(List<ColumnDefinition> actual) {
        if (actual.size() != description.columns().size()) {
            throw ErrorCode.SCHEMA_CHANGED.error();
        }
        return IntStream.range(0, actual.size())
                .mapToObj(index -> merge(description.columns().get(index), actual.get(index)))
                .toList();
    }

    private ColumnDefinition merge(ColumnDefinition described, ColumnDefinition actual) {
        // Where MySQL stores a column on the way it may narrow its type, and a parameter's is known only with a value.
        boolean sameType = described.type() == actual.type();
        boolean stored = described.originalTable().length > 0;
        // A wide copy holds a VARCHAR as TEXT.
        boolean widened = stored && described.type() == FieldType.VAR_STRING && actual.type() == FieldType.BLOB;
        ColumnDefinition typed = widened || (sameType && (original.reshaped() || stored)) ? described : actual;
        return new ColumnDefinition(
                described.schema(),
                described.table(),
                described.originalTable(),
                described.name(),
                // A column that has been through one of MySQL's own temporary tables is named after itself.
                described.originalName().length == 0 && actual.originalName().length > 0
                        ? described.name()
                        : described.originalName(),
                typed.collationId(),
                typed.length(),
                typed.type(),
                typed.flags(),
                FieldType.isStringOrBlob(actual.type()) ? actual.decimals() : typed.decimals());
    }
}
