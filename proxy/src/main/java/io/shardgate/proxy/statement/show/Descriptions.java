package io.shardgate.proxy.statement.show;

import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.infoschema.ShardText;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.statement.Show;
import io.shardgate.routing.semantics.binding.SystemTable;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** SHOW statements about one table, program or keyspace, answered by the first of the shards that hold it. */
public final class Descriptions {
    private Descriptions() {}

    public static OkPacket ofObject(StatementContext context, Show.OfObject show) {
        QualifiedName name = show.name();
        PlanningContext planning = context.planningContext();
        Shard shard;
        String sql = SqlTemplate.quote(name.name());
        if (SystemTable.INFORMATION_SCHEMA.equalsIgnoreCase(
                name.keyspace() != null ? name.keyspace() : planning.keyspace())) {
            shard = context.someKeyspace().shards().getFirst();
            sql = SystemTable.INFORMATION_SCHEMA + "." + sql;
        } else if (show.isTable()) {
            Resolution.Found found = planning.locate(name);
            shard = found.keyspace().shardsOf(found.table()).getFirst();
            sql = SqlTemplate.quote(found.table().name().name());
        } else {
            shard = context.keyspace(name.keyspace()).shards().getFirst();
        }
        return ask(context, context.transactions().borrowToRead(shard), SqlTemplate.of(show.head(), sql, show.tail()));
    }

    public static OkPacket ofKeyspace(StatementContext context, Show.CreateDatabase show) {
        Shard shard = context.keyspace(show.keyspace()).shards().getFirst();
        String database = context.database(shard);
        String sql =
                "SHOW CREATE DATABASE " + (show.ifNotExists() ? "IF NOT EXISTS " : "") + SqlTemplate.quote(database);
        String definition = ShardText.cell(
                ShardText.query(context.transactions().borrowToRead(shard), sql).getFirst(), "CREATE DATABASE");
        String renamed = definition.replaceFirst(
                "(?<=[ `\"])" + Pattern.quote(database) + "(?=[ `\"])", Matcher.quoteReplacement(show.keyspace()));
        return OwnResult.send(
                context, List.of("Database", "Create Database"), List.of(List.of(show.keyspace(), renamed)));
    }

    public static OkPacket grants(StatementContext context) {
        String user = context.session().client().user();
        String privileges = context.userIsReadOnly() ? "SELECT, LOCK TABLES, SHOW VIEW" : "ALL PRIVILEGES";
        List<List<String>> rows = Lists.map(
                context.catalog().vschema().keyspaces().keySet(),
                keyspace -> List.of("GRANT %s ON %s.* TO %s@`%%`"
                        .formatted(privileges, SqlTemplate.quote(keyspace), SqlTemplate.quote(user))));
        return OwnResult.send(context, List.of("Grants for " + user + "@%"), rows);
    }

    static OkPacket ask(StatementContext context, ShardConnection connection, SqlTemplate sql) {
        context.send(connection, sql);
        return OneShard.relay(connection, context.answer(), connection.names()::columns);
    }
}
