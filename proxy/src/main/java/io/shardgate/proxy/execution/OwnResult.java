package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.support.Lists;
import java.util.List;

/** Sends a result that the proxy makes itself. */
public final class OwnResult {
    /** The decimals of a text column. */
    private static final int NOT_A_NUMBER = 31;

    private static final int TEXT_LENGTH = 1024;

    private final StatementContext context;
    private final List<ColumnDefinition> columns;

    public OwnResult(StatementContext context, List<ColumnDefinition> columns) {
        this.context = context;
        this.columns = columns;
        context.answer().columns(columns);
    }

    public static OkPacket send(StatementContext context, List<String> names, List<? extends List<?>> rows) {
        MysqlCharset charset = context.session().resultCharset();
        OwnResult result = new OwnResult(context, Lists.map(names, name -> text(context, name, TEXT_LENGTH)));
        rows.forEach(row -> result.row(
                row.stream().map(cell -> charset.encode(cell.toString())).toArray(byte[][]::new)));
        return StatementContext.DONE;
    }

    public static ColumnDefinition text(StatementContext context, String name, int characters) {
        MysqlCollation collation =
                context.session().settings().resultCollation().orElse(MysqlCollation.firstOf(MysqlCharset.UTF8MB3));
        byte[] none = {};
        return new ColumnDefinition(
                none,
                none,
                none,
                context.session().resultCharset().encode(name),
                none,
                collation.id(),
                (long) characters * collation.charset().maxBytesPerCharacter(),
                FieldType.VAR_STRING,
                ColumnDefinition.NOT_NULL_FLAG,
                NOT_A_NUMBER);
    }

    public static ColumnDefinition unsigned(String name, int type, int digits) {
        int flags = ColumnDefinition.NOT_NULL_FLAG | ColumnDefinition.UNSIGNED_FLAG | ColumnDefinition.BINARY_FLAG;
        return ColumnDefinition.computed(
                name.getBytes(US_ASCII), ColumnDefinition.BINARY_COLLATION, digits, type, flags);
    }

    public void row(byte[]... cells) {
        context.answer().row(Row.fromText(cells, columns, context.binary()));
    }
}
