package io.shardgate.proxy.statement.ddl;

import io.shardgate.proxy.execution.ResultStream;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.function.Function;

/** Runs the internal statements that the proxy needs around a schema change. */
final class OwnStatements {
    private OwnStatements() {}

    /** A connection on which none of the session's temporary tables hides a base table. */
    static ShardConnection connect(StatementContext context, Shard shard) {
        return context.session().temporaryTables().isEmpty()
                ? context.borrow(shard)
                : context.transactions()
                        .sideConnection(shard)
                        .use(context.session().settings());
    }

    static boolean hasRows(StatementContext context, TableName table, List<Shard> shards, String condition) {
        String sql = "SELECT 1 FROM %s WHERE %s LIMIT 1".formatted(SqlTemplate.quote(table.name()), condition);
        return shards.stream().anyMatch(shard -> {
            try {
                return !connect(context, shard).query(sql).isEmpty();
            } catch (ServerError e) {
                if (!e.is(ErrorCode.NO_SUCH_TABLE)) {
                    throw e;
                }
                return false;
            }
        });
    }

    static void onEveryShard(StatementContext context, StoredTable table, String sql) {
        List<ShardConnection> connections = Lists.map(table.shards(), shard -> connect(context, shard));
        connections.forEach(connection -> connection.send(sql));
        connections.forEach(connection -> connection.read().drain());
    }

    /** Runs SQL that contains MySQL's own output, such as SHOW CREATE TABLE, so in UTF-8 and with default quoting. */
    static OkPacket run(
            StatementContext outer,
            Keyspace keyspace,
            String sql,
            ResultStream answer,
            Function<StatementContext, OkPacket> runner) {
        SessionState session = outer.session();
        Settings settings = session.settings();
        String mode = session.sqlMode().replaceAll("\\b(ANSI|ANSI_QUOTES|NO_BACKSLASH_ESCAPES)\\b,?", "");
        session.setSettings(
                settings.withNames("utf8mb4", "utf8mb4_0900_ai_ci").with(Settings.SQL_MODE, Settings.quote(mode)));
        try {
            StatementContext.Input input =
                    new StatementContext.Input(Lexer.lex(sql, session.dialect()), keyspace.name(), null);
            StatementContext context = outer.of(input, answer);
            context.pinLatestCatalog();
            return runner.apply(context);
        } finally {
            session.setSettings(settings);
        }
    }
}
