package io.shardgate.proxy.statement.objects;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.planner.statement.ObjectStatement;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;

/** CREATE and ALTER DATABASE, as dumps and migration tools send them for a database that is already there. */
public final class Databases {
    private Databases() {}

    public static OkPacket create(StatementContext context, ObjectStatement.CreateDatabase create) {
        if (context.catalog().vschema().keyspace(create.name()).isEmpty()) {
            throw ErrorCode.KEYSPACES_ARE_CONFIGURED.error("CREATE DATABASE");
        }
        context.transactions().commitForDdl();
        SqlError exists = ErrorCode.DATABASE_EXISTS.error(create.name());
        if (!create.ifNotExists()) {
            throw exists;
        }
        context.note(exists);
        return StatementContext.DONE.withAffectedRows(1);
    }

    public static OkPacket alter(StatementContext context, ObjectStatement.AlterDatabase alter) {
        Keyspace keyspace = context.keyspace(alter.name());
        context.transactions().commitForDdl();
        return EveryShard.run(context, keyspace, SqlTemplate.of("ALTER DATABASE", alter.options()))
                .withAffectedRows(1);
    }
}
