package io.shardgate.proxy.show;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.metadata.ShardText;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.binding.SystemTable;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.Show;
import io.shardgate.routing.syntax.QualifiedName;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The SHOW statements about one table, program or keyspace, which the first shard that holds it answers. */
public final class Descriptions {
    private Descriptions() {}

    public static OkPacket ofObject(Execution execution, Show.OfObject show) {
        QualifiedName name = show.name();
        PlanningContext context = execution.planningContext();
        if (SystemTable.INFORMATION_SCHEMA.equalsIgnoreCase(
                name.keyspace() != null ? name.keyspace() : context.keyspace())) {
            return ask(
                    execution,
                    show,
                    execution.someKeyspace().shards().getFirst(),
                    SystemTable.INFORMATION_SCHEMA + "." + SqlTemplate.quote(name.name()));
        }
        if (!show.isTable()) {
            return ask(
                    execution,
                    show,
                    execution.keyspace(name.keyspace()).shards().getFirst(),
                    SqlTemplate.quote(name.name()));
        }
        Resolution.Found found = StoredTable.locate(name, context.catalog(), context.keyspace());
        return ask(
                execution,
                show,
                StoredTable.shardsOf(found.keyspace(), found.table()).getFirst(),
                SqlTemplate.quote(found.table().name().name()));
    }

    public static OkPacket ofKeyspace(Execution execution, Show.CreateDatabase show) {
        Shard shard = execution.keyspace(show.keyspace()).shards().getFirst();
        String database = execution.database(shard);
        String sql =
                "SHOW CREATE DATABASE " + (show.ifNotExists() ? "IF NOT EXISTS " : "") + SqlTemplate.quote(database);
        String definition = ShardText.cell(
                ShardText.query(execution.transactions().borrow(shard), sql).getFirst(), "CREATE DATABASE");
        String renamed = definition.replaceFirst(
                "(?<=[ `\"])" + Pattern.quote(database) + "(?=[ `\"])", Matcher.quoteReplacement(show.keyspace()));
        return OwnResult.send(
                execution, List.of("Database", "Create Database"), List.of(List.of(show.keyspace(), renamed)));
    }

    public static OkPacket grants(Execution execution) {
        String user = execution.session().client().user();
        return OwnResult.send(
                execution,
                List.of("Grants for " + user + "@%"),
                execution.services().catalog().vschema().keyspaces().keySet().stream()
                        .map(keyspace -> List.of("GRANT %s ON %s.* TO %s@`%%`"
                                .formatted(
                                        execution.services().access().readOnly()
                                                ? "SELECT, LOCK TABLES, SHOW VIEW"
                                                : "ALL PRIVILEGES",
                                        SqlTemplate.quote(keyspace),
                                        SqlTemplate.quote(user))))
                        .toList());
    }

    private static OkPacket ask(Execution execution, Show.OfObject show, Shard shard, String name) {
        Lease lease = execution.transactions().borrow(shard);
        lease.send(execution.request(
                SqlTemplate.of(new SqlTemplate.Slice(show.head()), name, new SqlTemplate.Slice(show.tail())), shard));
        return OneShard.relay(lease, execution.answer(), lease.names()::columns);
    }
}
