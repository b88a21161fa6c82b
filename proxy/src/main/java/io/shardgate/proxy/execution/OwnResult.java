package io.shardgate.proxy.execution;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.protocol.ColumnDefinition;
import io.shardgate.proxy.protocol.FieldType;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.Row;
import io.shardgate.routing.lexer.MysqlCharset;
import io.shardgate.routing.lexer.MysqlCollation;
import java.util.List;

/** Sends a result that the proxy makes itself. */
public final class OwnResult {
    /** The decimals of a text column. */
    private static final int NOT_A_NUMBER = 31;

    private static final int TEXT_LENGTH = 1024;

    private final Execution execution;
    private final List<ColumnDefinition> columns;

    public OwnResult(Execution execution, List<ColumnDefinition> columns) {
        this.execution = execution;
        this.columns = columns;
        execution.answer().columns(columns);
    }

    public static OkPacket send(Execution execution, List<String> names, List<? extends List<?>> rows) {
        MysqlCharset charset = execution.session().resultCharset();
        OwnResult result = new OwnResult(
                execution,
                names.stream().map(name -> text(execution, name, TEXT_LENGTH)).toList());
        rows.forEach(row -> result.row(
                row.stream().map(cell -> charset.encode(cell.toString())).toArray(byte[][]::new)));
        return Execution.DONE;
    }

    public static ColumnDefinition text(Execution execution, String name, int characters) {
        MysqlCollation collation =
                execution.session().settings().resultCollation().orElse(MysqlCollation.firstOf(MysqlCharset.UTF8MB3));
        byte[] none = {};
        return new ColumnDefinition(
                none,
                none,
                none,
                execution.session().resultCharset().encode(name),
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
        execution.answer().row(Row.fromText(cells, columns, execution.binary()));
    }
}
