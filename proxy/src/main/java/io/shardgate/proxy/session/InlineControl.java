package io.shardgate.proxy.session;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.frontend.InlineCommand;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.statement.Statement;
import io.shardgate.routing.statement.StatementReader;
import io.shardgate.routing.statement.TransactionStatement;
import java.util.List;

/** BEGIN, COMMIT and ROLLBACK on the event loop, whenever at most one shard must be waited for. */
final class InlineControl {
    private static final List<String> FIRST_WORDS = List.of("BEGIN", "COMMIT", "START", "ROLLBACK");

    private InlineControl() {}

    static boolean tryRun(Session session, Execution execution, InlineCommand command) {
        if (FIRST_WORDS.stream().noneMatch(word -> execution.tokens().is(0, word))) {
            return false;
        }
        Statement statement;
        try {
            statement = StatementReader.read(execution.tokens());
        } catch (SqlError leftToTheBlockingPath) {
            return false;
        }
        return statement instanceof TransactionStatement control
                && execution.transactions().tryExecute(control, failure -> {
                    if (failure == null) {
                        session.complete(execution, false, () -> Execution.DONE);
                        command.finish();
                    } else {
                        session.failInline(execution, command, failure);
                    }
                });
    }
}
