package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.server.InlineCommand;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.planner.statement.StatementReader;
import io.shardgate.routing.planner.statement.TransactionStatement;
import java.util.List;

/** BEGIN, COMMIT and ROLLBACK on the event loop, whenever at most one shard must be waited for. */
final class InlineControl {
    private static final List<String> FIRST_WORDS = List.of("BEGIN", "COMMIT", "START", "ROLLBACK");

    private InlineControl() {}

    static boolean tryRun(Session session, StatementContext context, InlineCommand command) {
        if (FIRST_WORDS.stream().noneMatch(word -> context.tokens().is(0, word))) {
            return false;
        }
        Statement statement;
        try {
            statement = StatementReader.read(context.tokens());
        } catch (SqlError leftToTheBlockingPath) {
            return false;
        }
        return statement instanceof TransactionStatement control
                && context.transactions().tryExecute(control, failure -> {
                    if (failure == null) {
                        session.complete(context, false, () -> StatementContext.DONE);
                        command.finish();
                    } else {
                        session.failInline(context, command, failure);
                    }
                });
    }
}
