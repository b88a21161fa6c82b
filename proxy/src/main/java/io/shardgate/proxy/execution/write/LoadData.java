package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.cluster.trigger.TriggerWatch;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.RowSpool;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.planner.statement.Load;
import io.shardgate.routing.planner.write.LoadPlan;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.Trigger;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.KeyspaceLookup;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** LOAD DATA LOCAL. The file is spooled first, so that a slow client holds no locks and the statement can run again. */
public final class LoadData {
    private final StatementContext context;
    private final Load load;
    private final LoadPlan plan;
    private final RowSpool file;

    private LoadData(StatementContext context, Load load, LoadPlan plan, RowSpool file) {
        this.context = context;
        this.load = load;
        this.plan = plan;
        this.file = file;
    }

    public static OkPacket run(StatementContext context, Load load, TriggerWatch triggers) {
        LoadPlan plan = Planning.withFreshTables(context, () -> {
            PlanningContext planning = context.planningContext();
            return LoadPlan.of(load, context.tokens(), planning.catalog(), planning.keyspace());
        });
        TableName table = plan.target().stored().name();
        if (context.session().temporaryTables().containsKey(table)) {
            context.transactions().statement().expectOnlyTemporaryWrites();
        }
        triggers.require(Stream.of(Trigger.Event.INSERT, Trigger.Event.DELETE)
                .filter(event -> event == Trigger.Event.INSERT || load.replaces())
                .map(event -> new AccessedTables.Firing(table, event))
                .collect(Collectors.toSet()));
        try (RowSpool file = new RowSpool(context.config().exchange().maxBytes())) {
            Supplier<byte @Nullable []> chunks = context.answer().requestLocalFile(load.file());
            for (byte[] chunk = chunks.get(); chunk != null; chunk = chunks.get()) {
                file.add(chunk);
            }
            Catalog catalog = context.planningContext().catalog();
            List<KeyspaceLookup> modifiedLookups =
                    load.replaces() ? plan.target().stored().ownedLookupsHeld(catalog) : List.of();
            return context.lookups().modifying(modifiedLookups, new LoadData(context, load, plan, file)::run);
        }
    }

    private OkPacket run() {
        WriteContext write = new WriteContext(context, plan.effects());
        WritePlan.OnWorkingCopies onCopies = plan.onWorkingCopies();
        if (onCopies != null) {
            return Optional.ofNullable(plan.split())
                    .flatMap(split -> SplitLoad.run(write, load, split, file))
                    .orElseGet(() -> WorkingCopyWrite.run(write, onCopies, this::feed));
        }
        return context.transactions().atomically(() -> {
            ShardConnection connection =
                    write.forClient(plan.target().stored().shards().getFirst());
            return OneShard.run(context, connection, plan.effects(), () -> feed(connection, plan.sql()));
        });
    }

    private OkPacket feed(ShardConnection connection, SqlTemplate sql) {
        return FileFeed.to(connection, context, load, plan).run(file, sql);
    }
}
