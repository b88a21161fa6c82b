package io.shardgate.proxy.write;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.RowSpool;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.catalog.Trigger;
import io.shardgate.routing.plan.Footprint;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.Load;
import io.shardgate.routing.write.LoadPlan;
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
    private final Execution execution;
    private final Load load;
    private final LoadPlan plan;
    private final RowSpool file;

    private LoadData(Execution execution, Load load, LoadPlan plan, RowSpool file) {
        this.execution = execution;
        this.load = load;
        this.plan = plan;
        this.file = file;
    }

    public static OkPacket run(Execution execution, Load load) {
        LoadPlan plan = Planning.withFreshTables(execution.services(), () -> {
            PlanningContext context = execution.planningContext();
            return LoadPlan.of(load, execution.tokens(), context.catalog(), context.keyspace());
        });
        TableName table = plan.target().stored().name();
        if (execution.session().temporaryTables().containsKey(table)) {
            execution.transactions().expectOnlyTemporaryWrites();
        }
        execution
                .services()
                .checks()
                .triggers()
                .require(Stream.of(Trigger.Event.INSERT, Trigger.Event.DELETE)
                        .filter(event -> event == Trigger.Event.INSERT || load.replaces())
                        .map(event -> new Footprint.Firing(table, event))
                        .collect(Collectors.toSet()));
        try (RowSpool file = new RowSpool(execution.services().exchange().maxBytes())) {
            Supplier<byte @Nullable []> chunks = execution.answer().requestLocalFile(load.file());
            for (byte[] chunk = chunks.get(); chunk != null; chunk = chunks.get()) {
                file.add(chunk);
            }
            List<KeyspaceLookup> endangered = load.replaces()
                    ? plan.target()
                            .stored()
                            .ownedLookupsHeld(execution.planningContext().catalog())
                    : List.of();
            return execution.lookups().endangering(endangered, new LoadData(execution, load, plan, file)::run);
        }
    }

    private OkPacket run() {
        Writing writing = new Writing(execution, plan.effects());
        WritePlan.Staged staged = plan.staged();
        if (staged != null) {
            return Optional.ofNullable(plan.split())
                    .flatMap(split -> SplitLoad.run(writing, load, split, file))
                    .orElseGet(() -> StagedWrite.run(writing, staged, this::feed));
        }
        return execution.transactions().atomically(() -> {
            Lease lease = writing.forClient(plan.target().stored().shards().getFirst());
            return OneShard.run(execution, lease, plan.effects(), () -> feed(lease, plan.sql()));
        });
    }

    private OkPacket feed(Lease lease, SqlTemplate sql) {
        return FileFeed.to(lease, execution, load, plan).run(file, sql);
    }
}
