package io.shardgate.proxy.statement.objects;

import io.shardgate.proxy.execution.infoschema.ShardText;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.planner.statement.ProcedureText;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Finds out whether a stored procedure may commit, directly or through a procedure that it calls. */
final class CommittingProcedures {

    private final ShardConnection connection;
    private final String database;
    private final Set<String> seen = new HashSet<>();

    CommittingProcedures(ShardConnection connection, String database) {
        this.database = database;
        this.connection = connection;
    }

    /** Whether the procedure may commit. A procedure whose body can't be read is assumed to. */
    boolean mayCommit(String name) {
        if (!seen.add(name)) {
            return false;
        }
        Map<String, String> shown;
        try {
            shown = ShardText.query(connection, "SHOW CREATE PROCEDURE " + SqlTemplate.quote(name))
                    .getFirst();
        } catch (ServerError e) {
            if (e.code() == MysqlErrors.NO_SUCH_ROUTINE) {
                return false;
            }
            throw e;
        }
        return read(shown)
                .map(text -> text.mayCommit() || text.callees().stream().anyMatch(this::mayCommit))
                .orElse(true);
    }

    private Optional<ProcedureText> read(Map<String, String> shown) {
        Dialect dialect = Dialect.DEFAULT.withSqlMode(ShardText.cell(shown, "SQL_MODE"));
        try {
            return Optional.ofNullable(shown.get("CREATE PROCEDURE"))
                    .map(sql -> ProcedureText.read(Lexer.lex(sql, dialect), database));
        } catch (SqlError unreadable) {
            return Optional.empty();
        }
    }
}
