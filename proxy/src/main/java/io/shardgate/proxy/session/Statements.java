package io.shardgate.proxy.session;

import io.shardgate.proxy.ddl.Definitions;
import io.shardgate.proxy.execution.DataStatements;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.write.LoadData;
import io.shardgate.routing.ddl.Ddl;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.statement.Load;
import io.shardgate.routing.statement.SetVariables;
import io.shardgate.routing.statement.Show;
import io.shardgate.routing.statement.Statement;
import io.shardgate.routing.statement.StatementReader;
import io.shardgate.routing.statement.TransactionStatement;

/** Runs a statement of any kind. */
final class Statements {
    private Statements() {}

    static OkPacket run(Execution execution) {
        return switch (StatementReader.read(execution.tokens())) {
            case Statement.Data data -> DataStatements.run(execution);
            case Statement.Empty empty -> {
                if (execution.tokens().textStart() == execution.tokens().textEnd()) {
                    throw ErrorCode.EMPTY_QUERY.error();
                }
                yield Execution.DONE;
            }
            case Statement.Use use -> {
                use(use.target(), execution.services(), execution.session());
                yield Execution.DONE;
            }
            case TransactionStatement statement -> {
                execution.transactions().execute(statement);
                yield Execution.DONE;
            }
            case SetVariables set -> SetStatement.run(execution, set);
            case Load load -> LoadData.run(execution, load);
            case Show show -> ShowStatement.run(execution, show);
            case Statement.Definition(Ddl ddl) -> Definitions.run(execution, ddl);
            case Statement.NextValues next -> NextValues.run(execution, next);
            case Statement.Vexplain vexplain -> Vexplain.run(execution, vexplain);
        };
    }

    static void use(String keyspace, Services services, SessionState session) {
        if (services.catalog().vschema().keyspace(keyspace).isEmpty()) {
            throw ErrorCode.UNKNOWN_DATABASE.error(keyspace);
        }
        session.setKeyspace(keyspace);
    }
}
