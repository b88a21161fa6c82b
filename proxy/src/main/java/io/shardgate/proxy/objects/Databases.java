package io.shardgate.proxy.objects;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.ObjectStatement;
import io.shardgate.vschema.Keyspace;

/** CREATE and ALTER DATABASE, as dumps and migration tools send them for a database that is already there. */
public final class Databases {
    private Databases() {}

    public static OkPacket create(Execution execution, ObjectStatement.CreateDatabase create) {
        if (execution.services().catalog().vschema().keyspace(create.name()).isEmpty()) {
            throw ErrorCode.KEYSPACES_ARE_CONFIGURED.error("CREATE DATABASE");
        }
        execution.transactions().commitForDdl();
        SqlError exists = ErrorCode.DATABASE_EXISTS.error(create.name());
        if (!create.ifNotExists()) {
            throw exists;
        }
        execution.note(exists);
        return Execution.DONE.withAffectedRows(1);
    }

    public static OkPacket alter(Execution execution, ObjectStatement.AlterDatabase alter) {
        Keyspace keyspace = execution.keyspace(alter.name());
        execution.transactions().commitForDdl();
        return EveryShard.run(
                        execution, keyspace, SqlTemplate.of("ALTER DATABASE", new SqlTemplate.Slice(alter.options())))
                .withAffectedRows(1);
    }
}
