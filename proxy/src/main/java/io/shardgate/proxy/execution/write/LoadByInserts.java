package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.rows.RowBatch;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.planner.statement.Load;
import io.shardgate.routing.planner.write.LoadPlan;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Loads a file into a server that has local_infile off. INSERT stores a field just as LOAD DATA does; where the two
 * differ, the statement is refused.
 */
final class LoadByInserts {
    /** In these character sets no byte of a multibyte character can be mistaken for a separator. */
    private static final Set<MysqlCharset> READABLE = EnumSet.of(
            MysqlCharset.UTF8MB4, MysqlCharset.UTF8MB3, MysqlCharset.LATIN1, MysqlCharset.ASCII, MysqlCharset.BINARY);

    private static final Set<ValueKind> RAW = EnumSet.of(ValueKind.BINARY, ValueKind.BIT, ValueKind.OTHER);

    private final StatementContext context;
    private final Load load;
    private final LoadPlan plan;
    private final MysqlCharset charset;
    private final ShardConnection connection;
    private final List<ColumnSchema> columns;
    private long records;
    private long affected;

    private long rejected;

    private String firstId = "0";

    LoadByInserts(StatementContext context, Load load, LoadPlan plan, String charset, ShardConnection connection) {
        this.context = context;
        this.load = load;
        this.plan = plan;
        this.connection = connection;
        this.charset = readable(charset);
        if (!load.assignments().isEmpty()) {
            throw refusal("SET");
        }
        Tokens tokens = context.tokens();
        TableSchema schema = plan.target().schema();
        this.columns = load.fields().isEmpty()
                ? schema.visibleColumns()
                : Lists.map(
                        load.fields(),
                        field -> Optional.ofNullable(schema.column(tokens.name(field.to() - 1)))
                                .filter(column -> tokens.kind(field.from()) != TokenKind.USER_VARIABLE)
                                .orElseThrow(() -> refusal(tokens.text(field) + ", which is no column,")));
        if (columns.stream().anyMatch(column -> column.generated() != null)) {
            throw refusal("a field for a generated column");
        }
    }

    /** A file or statement that only MySQL itself can load. */
    static final class Unreadable extends SqlError {
        private static final long serialVersionUID = 1L;

        private Unreadable(SqlError reason) {
            super(reason);
        }
    }

    static SqlError refusal(String what) {
        return new Unreadable(ErrorCode.NEEDS_LOCAL_INFILE.error(what));
    }

    static MysqlCharset readable(String charset) {
        return MysqlCharset.named(charset)
                .filter(READABLE::contains)
                .orElseThrow(() -> refusal("character set " + charset));
    }

    /** The character set of the literal for a file's field. LOAD DATA doesn't convert text for a binary column. */
    static MysqlCharset spelling(ColumnSchema column, MysqlCharset ofFile) {
        return RAW.contains(ValueKind.of(column.type())) ? MysqlCharset.BINARY : ofFile;
    }

    OkPacket run(DelimitedFile file) {
        // Drops the warnings of an earlier dry run of the same file.
        context.answer().forgetDiagnostics();
        connection.enqueue("SET last_insert_id = 0");
        RowBatch<String> batch = new RowBatch<>(this::insert);
        long line = 0;
        for (List<byte @Nullable []> fields = file.next(); fields != null; fields = file.next()) {
            String row = row(fields, ++line);
            batch.add(row, row.length());
        }
        batch.flush();
        connection.execute("SET last_insert_id = "
                + (firstId.equals("0") ? Long.toUnsignedString(context.session().lastInsertId()) : firstId));
        long counted = records - rejected;
        long deleted = Math.max(0, affected - counted);
        long skipped = Math.max(0, counted - affected);
        String info = "Records: %s  Deleted: %s  Skipped: %s  Warnings: %s"
                .formatted(
                        counted,
                        deleted,
                        skipped,
                        context.answer().diagnostics().count());
        return StatementContext.DONE.withAffectedRows(affected).withInfo(info);
    }

    private String row(List<byte @Nullable []> fields, long line) {
        if (fields.size() != columns.size()) {
            throw refusal("row " + line + ", of " + fields.size() + " fields for " + columns.size() + " columns,");
        }
        StringJoiner row = new StringJoiner(",", "(", ")");
        for (int index = 0; index < fields.size(); index++) {
            byte[] field = fields.get(index);
            ColumnSchema column = columns.get(index);
            if (field == null
                    && !column.nullable()
                    && !column.autoIncrement()
                    && !column.equals(plan.target().id())) {
                throw refusal("NULL for column " + column.name() + " at row " + line);
            }
            MysqlCharset spelling = spelling(column, charset);
            row.add(field == null ? "NULL" : Literals.columnText(field, spelling.mysqlName()));
        }
        return row.toString();
    }

    private void insert(List<String> rows) {
        long before = records;
        RowNumbers numbers = new RowNumbers(row -> before + row);
        String names = Lists.join(",", columns, column -> SqlTemplate.quote(column.name()));
        try {
            OkPacket end = connection.execute("%s INTO %s (%s) VALUES %s"
                    .formatted(
                            load.replaces() ? "REPLACE" : "INSERT IGNORE", plan.into(), names, String.join(",", rows)));
            Diagnostics raised = numbers.in(connection.diagnostics(end));
            context.answer().raise(raised);
            rejected += SplitReplies.uncountedRows(raised);
            records += rows.size();
            affected += end.affectedRows();
        } catch (ServerError error) {
            throw numbers.in(error);
        }
        if (firstId.equals("0")) {
            firstId = Row.ascii(connection.query("SELECT CAST(LAST_INSERT_ID() AS BINARY) LIMIT 1")
                    .getFirst()[0]);
        }
    }
}
