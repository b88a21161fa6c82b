package io.shardgate.proxy.ddl;

import io.shardgate.proxy.execution.Answer;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.lexer.Lexer;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.function.Function;

/** The statements that the proxy itself needs around a schema change. */
final class OwnStatements {
    private OwnStatements() {}

    /** A connection on which names mean stored tables, whatever temporary ones the session has. */
    static Lease connect(Execution execution, Shard shard) {
        return execution.session().temporaryTables().isEmpty()
                ? execution.transactions().borrow(shard)
                : execution.transactions().probe(shard).use(execution.session().settings());
    }

    static boolean hasRows(Execution execution, TableName table, List<Shard> shards, String condition) {
        String sql = "SELECT 1 FROM %s WHERE %s LIMIT 1".formatted(SqlTemplate.quote(table.name()), condition);
        return shards.stream().anyMatch(shard -> {
            try {
                return !connect(execution, shard).query(sql).isEmpty();
            } catch (ServerError e) {
                if (e.code() != ErrorCode.NO_SUCH_TABLE.number()) {
                    throw e;
                }
                return false;
            }
        });
    }

    static void onEveryShard(Execution execution, StoredTable table, String sql) {
        List<Lease> leases =
                table.shards().stream().map(shard -> connect(execution, shard)).toList();
        leases.forEach(lease -> lease.send(sql));
        leases.forEach(lease -> lease.read().drain());
    }

    /** Runs text that MySQL wrote, or that holds such text, in UTF-8 and with the default quoting rules. */
    static OkPacket run(
            Execution outer, Keyspace keyspace, String sql, Answer answer, Function<Execution, OkPacket> runner) {
        SessionState session = outer.session();
        Settings settings = session.settings();
        String mode = session.sqlMode().replaceAll("\\b(ANSI|ANSI_QUOTES|NO_BACKSLASH_ESCAPES)\\b,?", "");
        session.setSettings(
                settings.withNames("utf8mb4", "utf8mb4_0900_ai_ci").with(Settings.SQL_MODE, Settings.quote(mode)));
        try {
            Execution.Input input = new Execution.Input(Lexer.lex(sql, session.dialect()), keyspace.name(), null);
            return runner.apply(new Execution(outer.services(), session, outer.transactions(), input, answer));
        } finally {
            session.setSettings(settings);
        }
    }

    static OkPacket define(Execution outer, Keyspace keyspace, String sql, Answer answer) {
        return run(outer, keyspace, sql, answer, Definitions::run);
    }
}
