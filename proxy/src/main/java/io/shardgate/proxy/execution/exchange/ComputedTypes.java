package io.shardgate.proxy.execution.exchange;

import io.shardgate.proxy.execution.ColumnKinds;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Asks MySQL for the types of a fragment's computed columns. */
final class ComputedTypes {
    /** MySQL's own temporary tables also store longer computed strings as BLOBs. */
    private static final long LONGEST_VARCHAR = 512;

    private static final int MAX_DIGITS = 65;
    private static final int MAX_DECIMALS = 30;
    private static final int MAX_SECOND_DIGITS = 6;

    private ComputedTypes() {}

    /** The layout with a type for every column. {@code query} selects the layout's columns. */
    static CopyLayout complete(CopyLayout layout, ShardConnection connection, Supplier<byte[]> query) {
        if (layout.columns().stream().allMatch(column -> column.type() != null)) {
            return layout;
        }
        byte[] sql = query.get();
        List<ColumnDefinition> described = connection.describe(sql).columns();
        boolean hasText = false;
        for (int index = 0; index < described.size(); index++) {
            hasText |= layout.columns().get(index).type() == null
                    && FieldType.isStringOrBlob(described.get(index).type());
        }
        if (hasText) {
            // MySQL reports a column's own collation only when character_set_results is NULL.
            Settings settings = connection.settings();
            described = connection
                    .use(settings.with(Settings.RESULTS_CHARSET, "NULL"))
                    .describe(sql)
                    .columns();
            connection.use(settings);
        }
        List<CopyLayout.Column> columns = new ArrayList<>();
        for (CopyLayout.Column column : layout.columns()) {
            columns.add(
                    column.type() != null
                            ? column
                            : new CopyLayout.Column(column.name(), typeOf(described.get(columns.size())), true, false));
        }
        return layout.withColumns(columns);
    }

    private static ColumnType typeOf(ColumnDefinition column) {
        String sign = column.isUnsigned() ? " unsigned" : "";
        int scale = column.decimals();
        String seconds = "(" + Math.min(scale, MAX_SECOND_DIGITS) + ")";
        String fixed = scale > MAX_DECIMALS ? "" : "(255," + scale + ")";
        return switch (column.type()) {
            case FieldType.TINY -> plain("tinyint", sign);
            case FieldType.SHORT -> plain("smallint", sign);
            case FieldType.INT24 -> plain("mediumint", sign);
            case FieldType.LONG -> plain("int", sign);
            case FieldType.LONGLONG -> plain("bigint", sign);
            case FieldType.NEWDECIMAL -> {
                long digits = column.length() - (scale > 0 ? 1 : 0) - (column.isUnsigned() ? 0 : 1);
                yield plain("decimal", "(" + Math.clamp(digits, Math.max(1, scale), MAX_DIGITS) + "," + scale + ")");
            }
            case FieldType.FLOAT -> plain("float", fixed);
            case FieldType.DOUBLE -> plain("double", fixed);
            case FieldType.DATE -> plain("date", "");
            case FieldType.TIME -> plain("time", seconds);
            case FieldType.DATETIME -> plain("datetime", seconds);
            case FieldType.TIMESTAMP -> plain("timestamp", seconds);
            case FieldType.YEAR -> plain("year", "");
            case FieldType.BIT -> plain("bit", "(" + column.length() + ")");
            case FieldType.JSON -> plain("json", "");
            case FieldType.GEOMETRY -> plain("geometry", "");
            case FieldType.NULL -> plain("varbinary", "(0)");
            default -> string(column);
        };
    }

    private static ColumnType plain(String name, String details) {
        return new ColumnType(name, name + details, details.contains("unsigned"), 0, 0, 0, null, null);
    }

    private static ColumnType string(ColumnDefinition column) {
        if (ColumnKinds.of(column) != ValueKind.TEXT) {
            throw ErrorCode.UNSUPPORTED.error("moving a computed ENUM or SET value between shards");
        }
        MysqlCollation collation = MysqlCollation.byId(column.collationId()).orElseThrow();
        long characters = column.length() / collation.charset().maxBytesPerCharacter();
        boolean large = characters > LONGEST_VARCHAR
                || (column.type() >= FieldType.TINY_BLOB && column.type() <= FieldType.BLOB);
        if (column.collationId() == ColumnDefinition.BINARY_COLLATION) {
            return large ? plain("longblob", "") : plain("varbinary", "(" + characters + ")");
        }
        String name = large ? "longtext" : "varchar";
        return new ColumnType(
                name,
                large ? name : name + "(" + characters + ")",
                false,
                characters,
                0,
                0,
                collation.charset().mysqlName(),
                collation.name());
    }
}
