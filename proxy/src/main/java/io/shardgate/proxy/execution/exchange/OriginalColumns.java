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
import io.shardgate.routing.support.Lists;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/**
 * Has MySQL prepare the client's original statement. That raises the errors of an unsharded server before any row
 * moves, and gives the result's column metadata as it would be without temporary tables.
 */
public final class OriginalColumns {
    private final ExchangePlan.Original original;
    private final StatementDescription description;

    private OriginalColumns(ExchangePlan.Original original, StatementDescription description) {
        this.original = original;
        this.description = description;
    }

    /**
     * {@code home} supplies a connection in the plan's home keyspace. It is called only if no description is cached.
     */
    public static OriginalColumns of(
            StatementContext context, ExchangePlan.Original original, Supplier<ShardConnection> home) {
        return new OriginalColumns(
                original,
                context.descriptions()
                        .get(original, context.session().settings(), () -> describe(context, original, home.get())));
    }

    /** {@code connection} is to a shard of the plan's home keyspace. */
    public static StatementDescription describe(
            StatementContext context, ExchangePlan.Original original, ShardConnection connection) {
        original.standIns().forEach(standIn -> IntermediateTable.create(connection, standIn.layout()));
        StatementDescription described = context.describe(
                original.sql(), connection.use(context.session().settings()));
        MysqlCharset charset = context.session().resultCharset();
        List<ColumnDefinition> columns = connection.names().columns(described.columns()).stream()
                .map(column -> Lists.find(
                                original.standIns(),
                                standIn -> Arrays.equals(
                                        column.originalTable(),
                                        charset.encode(standIn.layout().table())))
                        .map(standIn -> column.withSchema(
                                        charset.encode(standIn.table().keyspace()))
                                .withTable(
                                        column.table(),
                                        charset.encode(standIn.table().name())))
                        .orElse(column))
                .toList();
        return new StatementDescription(described.parameters(), columns, 0);
    }

    /** The column definitions for the client, given those with which the last fragment's result arrived. */
    List<ColumnDefinition> inPlaceOf(List<ColumnDefinition> actual) {
        if (actual.size() != description.columns().size()) {
            throw ErrorCode.SCHEMA_CHANGED.error();
        }
        return Lists.generate(
                actual.size(), index -> merge(description.columns().get(index), actual.get(index)));
    }

    private ColumnDefinition merge(ColumnDefinition described, ColumnDefinition actual) {
        // MySQL may narrow a type when it materializes a column, and knows a parameter's type only at execution.
        boolean sameType = described.type() == actual.type();
        boolean stored = described.originalTable().length > 0;
        // WideRows turns a VARCHAR into TEXT.
        boolean widened = stored && described.type() == FieldType.VAR_STRING && actual.type() == FieldType.BLOB;
        ColumnDefinition typed = widened || (sameType && (original.reshaped() || stored)) ? described : actual;
        return new ColumnDefinition(
                described.schema(),
                described.table(),
                described.originalTable(),
                described.name(),
                // A column that passes through an internal temporary table gets its alias as its original name.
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
