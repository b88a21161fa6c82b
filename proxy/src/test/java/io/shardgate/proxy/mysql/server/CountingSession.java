package io.shardgate.proxy.mysql.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Greeting;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.vschema.key.Value;
import java.util.ArrayList;
import java.util.List;

/** Answers a query with the user's name, and an execute with as many numbered rows as its one parameter says. */
record CountingSession(ClientInfo client) implements ClientSession, ClientSession.Prepared {
    private static final List<ColumnDefinition> COLUMNS = List.of(column("c"));

    private static ColumnDefinition column(String name) {
        return ColumnDefinition.computed(
                name.getBytes(UTF_8), Greeting.DEFAULT_COLLATION, 100, FieldType.VAR_STRING, 0);
    }

    @Override
    public void query(byte[] bytes, int from, int to, ResultSink sink) {
        String sql = new String(bytes, from, to - from, UTF_8);
        if (sql.equals("SELECT bug")) {
            throw new IllegalStateException("a private detail");
        }
        if (sql.startsWith("SET")) {
            sink.ok(OkPacket.of(statusFlags()));
        } else if (sql.contains("@@")) {
            answerVariables(sink);
        } else {
            answer(List.of(client.user()), false, sink);
        }
    }

    /** The few that Connector/J can't connect without. */
    private void answerVariables(ResultSink sink) {
        List<ColumnDefinition> columns = List.of(
                column("max_allowed_packet"), column("transaction_isolation"), column("auto_increment_increment"));
        byte[][] cells = {"100000000".getBytes(UTF_8), "REPEATABLE-READ".getBytes(UTF_8), {'1'}};
        sink.columns(columns);
        sink.row(Row.fromText(cells, columns, false));
        sink.end(OkPacket.of(statusFlags()));
    }

    @Override
    public void execute(Prepared statement, List<Parameter> parameters, ResultSink sink) {
        int count = ((Value.Exact) parameters.getFirst().toValue("utf8mb4"))
                .number()
                .intValue();
        List<String> rows = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            rows.add(String.valueOf(i));
        }
        answer(rows, true, sink);
    }

    private void answer(List<String> rows, boolean binary, ResultSink sink) {
        sink.columns(COLUMNS);
        rows.forEach(row -> sink.row(Row.fromText(new byte[][] {row.getBytes(UTF_8)}, COLUMNS, binary)));
        sink.end(OkPacket.of(statusFlags()));
    }

    @Override
    public StatementDescription description() {
        return new StatementDescription(COLUMNS, COLUMNS, 0);
    }

    @Override
    public void useDatabase(String name) {
        throw ErrorCode.UNKNOWN_DATABASE.error(name);
    }

    @Override
    public boolean tryQueryInline(byte[] bytes, int from, int to, ResultSink sink, InlineCommand command) {
        return false;
    }

    @Override
    public Prepared prepare(byte[] sql) {
        return this;
    }

    @Override
    public boolean tryExecuteInline(
            Prepared statement, List<Parameter> parameters, ResultSink sink, InlineCommand command) {
        return false;
    }

    @Override
    public List<ColumnDefinition> fieldList(String table, String pattern) {
        return COLUMNS;
    }

    @Override
    public int statusFlags() {
        return ServerStatus.AUTOCOMMIT;
    }

    @Override
    public MysqlCharset clientCharset() {
        return MysqlCharset.UTF8MB4;
    }

    @Override
    public MysqlCharset resultCharset() {
        return MysqlCharset.UTF8MB4;
    }

    @Override
    public void setMultiStatements(boolean enabled) {}

    @Override
    public void reset() {}

    @Override
    public void clientVanished() {}

    @Override
    public void close() {}

    @Override
    public String statistics() {
        return "Uptime: 0";
    }

    @Override
    public long idleLimitSeconds() {
        return 60;
    }

    @Override
    public long bytes() {
        return 0;
    }
}
