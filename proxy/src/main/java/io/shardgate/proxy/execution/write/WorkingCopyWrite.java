package io.shardgate.proxy.execution.write;

import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.exchange.ExchangeSteps;
import io.shardgate.proxy.execution.ids.IdLimits;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The fallback for any write: MySQL runs the client's statement on working copies of its tables, and the difference is
 * then applied to the shards.
 */
final class WorkingCopyWrite implements AutoCloseable {
    private static final int LARGEST_SEED = 0x3FFFFFFF;

    private final WriteContext writeContext;
    private final StatementContext context;
    private final WritePlan.OnWorkingCopies plan;
    private final Runner runner;
    private final NewRows newRows;
    private final ComputedKeys computedKeys;
    private final Shard coordinator;
    private final List<WorkingCopy> copies = new ArrayList<>();

    /** Runs the client's statement, with its parameters or its file. */
    interface Runner {
        OkPacket run(ShardConnection connection, SqlTemplate sql);
    }

    private WorkingCopyWrite(
            WriteContext writeContext,
            WritePlan.OnWorkingCopies plan,
            Runner runner,
            NewRows newRows,
            ComputedKeys computedKeys) {
        this.computedKeys = computedKeys;
        this.newRows = newRows;
        this.writeContext = writeContext;
        this.context = writeContext.context();
        this.plan = plan;
        this.runner = runner;
        Stream<Route> routes = plan.tables().stream()
                .flatMap(table -> Stream.ofNullable(table.candidates()))
                .map(WritePlan.Candidates::route);
        this.coordinator = ExchangeSteps.coordinatorFor(context, plan.home(), routes);
    }

    static OkPacket run(WriteContext writeContext, WritePlan.OnWorkingCopies plan, Runner runner) {
        NewRows newRows = new NewRows(writeContext, plan);
        ComputedKeys computedKeys = new ComputedKeys(writeContext, plan);
        return writeContext.withRetries(() -> {
            try (WorkingCopyWrite write = new WorkingCopyWrite(writeContext, plan, runner, newRows, computedKeys)) {
                return write.run();
            }
        });
    }

    private OkPacket run() {
        ExchangeSteps exchanges = writeContext.exchanges(coordinator);
        Set<Step> done = new HashSet<>();
        Diagnostics ofFilters = Diagnostics.NONE;
        for (WritePlan.Written table : plan.tables()) {
            refuseTriggers(table.target());
            WorkingCopy copy = new WorkingCopy(writeContext, table, coordinator, searchedKeys(table.target()));
            copies.add(copy);
            WritePlan.Candidates candidates = table.candidates();
            if (candidates != null) {
                exchanges.run(Lists.filter(candidates.fetches(), done::add));
                ofFilters = ofFilters.plus(copy.gather(candidates));
            }
        }
        exchanges.run(Lists.filter(plan.inputs(), done::add));
        Diagnostics earlier = ofFilters.plus(exchanges.warnings());
        writeContext.failIfStrict(earlier, plan.ignores(), coordinator);
        OkPacket end = plan.action() == WritePlan.Action.INSERT && plan.dryRun() == null
                ? insert(copies.getFirst())
                : change();
        context.answer().raiseEarlier(earlier);
        return end.withWarningsInInfo(context.answer().diagnostics().count());
    }

    /** The write-back is not the client's statement, so triggers would fire for other events and rows. */
    private void refuseTriggers(WriteTarget target) {
        if (target.schema().hasTriggers() && (plan.action() == WritePlan.Action.UPDATE || plan.dryRun() != null)) {
            throw ErrorCode.UNSUPPORTED.error("changing rows of "
                    + target.stored().name().name() + ", which has triggers, when " + plan.reason());
        }
    }

    private List<WriteTarget.UniqueKey> searchedKeys(WriteTarget target) {
        return Lists.filter(
                target.uniqueKeys(),
                key -> plan.dryRun() != null
                        || key.index().primary()
                        || (key.isChecked() && plan.action() != WritePlan.Action.DELETE));
    }

    /** Existing rows can only make a plain INSERT fail, so the copy starts empty and only evaluates the new rows. */
    private OkPacket insert(WorkingCopy copy) {
        copy.createWithoutKeys();
        OkPacket end = withoutIds(() -> evaluate(Effects.Ids.NEVER));
        return newRows.write(copy).report(end, writeContext.effects());
    }

    /**
     * Runs the statement on a copy without AUTO_INCREMENT. If it fails, it is repeated on a copy with AUTO_INCREMENT,
     * to use up as many ids as MySQL would.
     */
    private OkPacket withoutIds(Supplier<OkPacket> statement) {
        try {
            return statement.get();
        } catch (ServerError error) {
            WriteTarget target = copies.getFirst().table().target();
            if (plan.action() == WritePlan.Action.INSERT
                    && Numbering.isCounted(target)
                    && RowFault.of(error).isPresent()
                    && RowNumbers.of(error.getMessage()) != 1
                    && writeContext.effects().assignedVariables().isEmpty()) {
                useUpIds(copies.getFirst());
            }
            throw error;
        }
    }

    private void useUpIds(WorkingCopy copy) {
        Numbering numbering = new Numbering(context, copy.table().target());
        numbering.expect(null);
        copy.createWithKeys(numbering.reserve(), true);
        try {
            runner.run(coordinator(), plan.sql());
        } catch (ServerError error) {
            if (RowFault.of(error).isEmpty()) {
                throw error;
            }
        }
        numbering.settleAsCopy(copy.counter());
    }

    private OkPacket change() {
        SqlTemplate dryRun = plan.dryRun();
        ThreadLocalRandom random = ThreadLocalRandom.current();
        // The dry run and the real run must get the same numbers from RAND().
        String seeds =
                "SET rand_seed1 = " + random.nextInt(LARGEST_SEED) + ", rand_seed2 = " + random.nextInt(LARGEST_SEED);
        List<RowImages> tried = dryRun == null ? List.of() : runDry(dryRun, seeds);
        boolean inserts = plan.action() == WritePlan.Action.INSERT;
        WorkingCopy first = copies.getFirst();
        Numbering ids = new Numbering(context, first.table().target(), plan.bulk());
        BigInteger firstId =
                inserts && first.table().target().id() != null ? firstId(first, tried.getFirst(), ids) : null;
        copies.forEach(copy -> copy.createWithKeys(firstId, dryRun != null));
        List<RowImages> before = Lists.map(copies, WorkingCopy::read);
        if (plan.conflicts() == WritePlan.Conflicts.REPLACE
                && first.table().target().referencedBy().isEmpty()) {
            first.forgetRowNumbers();
        }
        if (dryRun != null) {
            coordinator().enqueue(seeds);
        }
        OkPacket end;
        try {
            end = evaluate(firstId == null ? Effects.Ids.NEVER : Effects.Ids.PERHAPS);
        } catch (ServerError error) {
            if (firstId != null && RowFault.of(error).isPresent()) {
                ids.settleAsCopy(first.counter());
            } else if (inserts
                    && Numbering.isCounted(first.table().target())
                    && RowFault.of(error).isPresent()) {
                // The rows before the one that failed have raised the counter.
                ids.explicit(first.counter().subtract(BigInteger.ONE));
                ids.noteExplicit();
            }
            throw error;
        }
        BigInteger counter = firstId == null || (ids.isPlain() && end.warnings() == 0) ? null : first.counter();
        try {
            writeBack(before, ids, end);
        } catch (WriteContext.Yielded | WriteContext.KeyTaken raced) {
            ids.giveBack();
            throw raced;
        }
        if (counter != null) {
            ids.settleAsCopy(counter);
        }
        return end;
    }

    private void writeBack(List<RowImages> before, Numbering ids, OkPacket end) {
        List<Difference> differences = Lists.generate(
                copies.size(),
                index -> new Difference(before.get(index), copies.get(index).read()));
        SelfJoins.refuseSharedRows(copies, differences);
        computedKeys.requireOneWriteOfEachRow(differences.getFirst(), end);
        for (int index = 0; index < copies.size(); index++) {
            WorkingCopy copy = copies.get(index);
            Numbering numbering =
                    index == 0 ? ids : new Numbering(context, copy.table().target());
            writeBack(differences.get(index), new RowWriter(writeContext, copy.table(), copy.format(), numbering));
        }
    }

    /**
     * Runs the statement on copies without keys, to learn which rows it tries to write, and returns those rows. Then
     * gathers the existing rows that they conflict with.
     */
    private List<RowImages> runDry(SqlTemplate dryRun, String seeds) {
        copies.forEach(WorkingCopy::createWithoutKeys);
        ShardConnection connection = coordinator();
        connection.enqueue(seeds);
        try {
            withoutIds(() -> runner.run(connection, dryRun));
        } finally {
            // Marks the user variables that the dry run assigned as stale, so that the next statement restores them.
            connection.changed(connection
                    .settings()
                    .with(writeContext.effects().assignedVariables().stream()
                            .collect(Collectors.toMap(Settings::userVariable, name -> "DEFAULT"))));
        }
        List<RowImages> tried = Lists.map(copies, WorkingCopy::read);
        for (int index = 0; index < copies.size(); index++) {
            if (computedKeys.needsAllRows()) {
                copies.get(index).gatherAll();
            } else {
                tried.get(index).inBatches(copies.get(index)::gatherColliding);
            }
        }
        return tried;
    }

    /** Where the copy's counter starts, or null if the statement generates no id. */
    private @Nullable BigInteger firstId(WorkingCopy copy, RowImages tried, Numbering numbering) {
        RowFormat format = copy.format();
        tried.forEach(row -> numbering.expect(format.id(row)));
        if (!numbering.generatesAny()) {
            numbering.expectNothing();
            return null;
        }
        BigInteger first = numbering.reserve();
        BigInteger largest = IdLimits.of(copy.table().target().stored());
        if (first.equals(largest)) {
            // MySQL generates the column's largest id repeatedly, so the row that has it may conflict.
            tried.inBatches(batch -> copy.gatherColliding(batch.stream()
                    .filter(row -> numbering.generates(format.id(row)))
                    .map(row -> format.withId(row, largest))
                    .toList()));
            return first;
        }
        // The copy's counter moves past its highest existing id, so the reserved ids must lie above that id.
        BigInteger highest = BigInteger.ZERO;
        for (RowImage row = copy.originals().rewind().next();
                row != null;
                row = copy.originals().next()) {
            highest = highest.max(Objects.requireNonNullElse(format.id(row), highest));
        }
        if (highest.compareTo(first) < 0) {
            return first;
        }
        numbering.explicit(highest);
        numbering.noteExplicit();
        tried.inBatches(
                batch -> batch.stream().map(format::id).filter(Objects::nonNull).forEach(numbering::explicit));
        return numbering.reserve();
    }

    private OkPacket evaluate(Effects.Ids ids) {
        Effects effects = writeContext.effects().generating(ids);
        ShardConnection connection = coordinator();
        return OneShard.run(context, connection, effects, () -> runner.run(connection, plan.sql()));
    }

    private void writeBack(Difference difference, RowWriter writer) {
        try {
            difference.inBatches(writer::change);
            if (plan.action() != WritePlan.Action.DELETE) {
                difference.inBatches(writer::add);
            }
        } catch (SqlError error) {
            if (!error.is(ErrorCode.DUPLICATE_ENTRY) || plan.dryRun() == null) {
                throw error;
            }
            computedKeys.keyWasTaken();
            throw new WriteContext.KeyTaken(error);
        }
    }

    private ShardConnection coordinator() {
        return context.open(coordinator, Effects.Access.SHARED_LOCK).use(writeContext.settings());
    }

    @Override
    public void close() {
        copies.forEach(WorkingCopy::close);
    }
}
