package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.AccessCheck;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.statement.ObjectStatement;
import io.shardgate.routing.planner.statement.SessionStatement;
import io.shardgate.routing.planner.statement.SetVariables;
import io.shardgate.routing.planner.statement.Show;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.Shard;

/** Allow-lists the kinds of statement for sessions that are read-only, read replicas or target a shard. */
final class Permissions {
    private Permissions() {}

    static void require(StatementContext context, Statement statement) {
        Tokens tokens = context.tokens();
        if (statement instanceof Statement.Data) {
            // A read or write is checked by its plan, in AccessCheck.
            return;
        }
        if (!onlyReads(statement)
                || (context.session().readsReplicas() && statement instanceof SessionStatement.LockTables)) {
            AccessCheck.requireWriter(
                    context,
                    tokens.word(0) + " "
                            + (tokens.kind(1) == TokenKind.WORD && !tokens.isName(1) ? tokens.word(1) + " " : "")
                            + "statements");
        }
        Shard target = context.session().targetShard();
        if (target != null
                && !onlyReads(statement)
                && !(statement instanceof Statement.Definition || statement instanceof SessionStatement.LockTables)) {
            throw ErrorCode.NOT_ON_ONE_SHARD.error(target, "this " + tokens.word(0) + " statement");
        }
    }

    /** A query inside one of these statements is checked separately, when it is planned. */
    private static boolean onlyReads(Statement statement) {
        return switch (statement) {
            case Statement.Empty empty -> true;
            case Statement.Use use -> true;
            case Statement.Explain explain -> true;
            case Statement.Vexplain vexplain -> true;
            case TransactionStatement control -> true;
            case SetVariables set -> true;
            case Show show -> true;
            case SessionStatement.LockTables lock -> lock.locks().stream().noneMatch(SessionStatement.TableLock::write);
            case SessionStatement ofSession -> true;
            case ObjectStatement.Maintenance maintenance ->
                maintenance.upkeep() == ObjectStatement.Upkeep.CHECK
                        || maintenance.upkeep() == ObjectStatement.Upkeep.CHECKSUM;
            default -> false;
        };
    }
}
