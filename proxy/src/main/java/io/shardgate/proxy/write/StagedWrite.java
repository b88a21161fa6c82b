package io.shardgate.proxy.write;

import io.shardgate.proxy.exchange.Exchanges;
import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The floor of writes: MySQL runs the client's statement on working copies, and the difference is written back. */
final class StagedWrite implements AutoCloseable {
    private static final int LARGEST_SEED = 0x3FFFFFFF;

    private final Writing writing;
    private final Execution execution;
    private final WritePlan.Staged plan;
    private final Runner runner;
    private final Shard coordinator;
    private final List<WorkingCopy> copies = new ArrayList<>();

    /** Runs the client's statement, with its parameters or its file. */
    interface Runner {
        OkPacket run(Lease lease, SqlTemplate sql);
    }

    private StagedWrite(Writing writing, WritePlan.Staged plan, Runner runner) {
        this.writing = writing;
        this.execution = writing.execution();
        this.plan = plan;
        this.runner = runner;
        this.coordinator = plan.tables().stream()
                .flatMap(table -> Stream.ofNullable(table.candidates()))
                .filter(candidates -> candidates.route().keyspace().equals(plan.home()))
                .map(candidates -> candidates.route().targets(execution.arguments()))
                .filter(shards -> shards.size() == 1)
                .map(List::getFirst)
                .findFirst()
                .orElseGet(() -> execution.transactions().anyShard(plan.home()));
    }

    static OkPacket run(Writing writing, WritePlan.Staged plan, Runner runner) {
        return writing.inTries(() -> {
            try (StagedWrite write = new StagedWrite(writing, plan, runner)) {
                return write.run();
            }
        });
    }

    private OkPacket run() {
        Exchanges exchanges = writing.exchanges(coordinator);
        Set<Step> done = new HashSet<>();
        Diagnostics ofFilters = Diagnostics.NONE;
        for (WritePlan.Written table : plan.tables()) {
            refuseTriggers(table.target());
            WorkingCopy copy = new WorkingCopy(writing, table, coordinator, searchedKeys(table.target()));
            copies.add(copy);
            WritePlan.Candidates candidates = table.candidates();
            if (candidates != null) {
                exchanges.run(candidates.probes().stream().filter(done::add).toList());
                ofFilters = ofFilters.plus(copy.gather(candidates));
            }
        }
        exchanges.run(plan.inputs().stream().filter(done::add).toList());
        Diagnostics earlier = ofFilters.plus(exchanges.warnings());
        writing.failIfStrict(earlier, plan.ignores(), coordinator);
        OkPacket end = plan.action() == WritePlan.Action.INSERT && plan.rehearsal() == null
                ? insert(copies.getFirst())
                : change();
        execution.answer().raiseEarlier(earlier);
        return Writing.withWarningCount(end, execution.answer().diagnostics().count());
    }

    /** Writing a difference back is not the client's statement, and triggers could tell. */
    private void refuseTriggers(WriteTarget target) {
        if (target.schema().hasTriggers() && (plan.action() == WritePlan.Action.UPDATE || plan.rehearsal() != null)) {
            throw ErrorCode.UNSUPPORTED.error("changing rows of "
                    + target.stored().name().name() + ", which has triggers, when " + plan.reason());
        }
    }

    private List<WriteTarget.UniqueKey> searchedKeys(WriteTarget target) {
        return target.uniqueKeys().stream()
                .filter(key -> plan.rehearsal() != null
                        || key.index().primary()
                        || (key.isChecked() && plan.action() != WritePlan.Action.DELETE))
                .toList();
    }

    /** No existing row bears on a plain INSERT but to fail it, so the copy only evaluates the new ones. */
    private OkPacket insert(WorkingCopy copy) {
        copy.createWithoutKeys();
        OkPacket end = evaluate(Effects.Ids.NEVER);
        Images rows = copy.read();
        WriteTarget target = copy.table().target();
        RowFormat format = copy.format();
        Numbering numbering = new Numbering(execution, target, rows.count());
        RowWriter writer = new RowWriter(writing, copy.table(), format, numbering);
        rows.inBatches(batch -> writer.add(batch.stream()
                .map(row -> target.id() == null ? row : format.withId(row, numbering.next(format.id(row))))
                .map(row -> new Difference.Pair(null, row))
                .toList()));
        return numbering.report(end, writing.effects());
    }

    private OkPacket change() {
        SqlTemplate rehearsal = plan.rehearsal();
        ThreadLocalRandom random = ThreadLocalRandom.current();
        // Both runs must draw the same numbers from RAND().
        String seeds =
                "SET rand_seed1 = " + random.nextInt(LARGEST_SEED) + ", rand_seed2 = " + random.nextInt(LARGEST_SEED);
        List<Images> tried = rehearsal == null ? List.of() : rehearse(rehearsal, seeds);
        boolean inserts = plan.action() == WritePlan.Action.INSERT;
        WorkingCopy first = copies.getFirst();
        Numbering ids = new Numbering(
                execution, first.table().target(), inserts ? tried.getFirst().count() : 0);
        BigInteger firstId =
                inserts && first.table().target().id() != null ? firstId(first, tried.getFirst(), ids) : null;
        copies.forEach(copy -> copy.createWithKeys(firstId, rehearsal != null));
        List<Images> before = copies.stream().map(WorkingCopy::read).toList();
        if (plan.conflicts() == WritePlan.Conflicts.REPLACE
                && first.table().target().referencedBy().isEmpty()) {
            first.forgetRowNumbers();
        }
        if (rehearsal != null) {
            coordinator().before(seeds);
        }
        OkPacket end = evaluate(firstId == null ? Effects.Ids.NEVER : Effects.Ids.PERHAPS);
        List<Difference> differences = IntStream.range(0, copies.size())
                .mapToObj(index ->
                        new Difference(before.get(index), copies.get(index).read()))
                .toList();
        SelfJoins.refuseSharedRows(copies, differences);
        for (int index = 0; index < copies.size(); index++) {
            WorkingCopy copy = copies.get(index);
            Numbering numbering =
                    index == 0 ? ids : new Numbering(execution, copy.table().target(), 0);
            writeBack(differences.get(index), new RowWriter(writing, copy.table(), copy.format(), numbering));
        }
        return end;
    }

    /** Gathers the rows that the statement can collide with, and returns those that it tries to write. */
    private List<Images> rehearse(SqlTemplate rehearsal, String seeds) {
        copies.forEach(WorkingCopy::createWithoutKeys);
        Lease lease = coordinator();
        lease.before(seeds);
        try {
            runner.run(lease, rehearsal);
        } finally {
            // Whatever the rehearsal assigned, the next use of the connection sets the session's values again.
            lease.changed(lease.settings()
                    .with(writing.effects().assignedVariables().stream()
                            .collect(Collectors.toMap(Settings::userVariable, name -> "DEFAULT"))));
        }
        List<Images> tried = copies.stream().map(WorkingCopy::read).toList();
        for (int index = 0; index < copies.size(); index++) {
            tried.get(index).inBatches(copies.get(index)::gatherColliding);
        }
        return tried;
    }

    /** The copy goes on from the highest id that it has seen, so the reserved ones must lie above all that it will. */
    private static @Nullable BigInteger firstId(WorkingCopy copy, Images tried, Numbering numbering) {
        boolean generates = false;
        tried.rewind();
        for (RowImage row = tried.next(); row != null; row = tried.next()) {
            BigInteger given = copy.format().id(row);
            if (given == null || numbering.generates(given)) {
                generates = true;
            } else {
                numbering.explicit(given);
            }
        }
        if (!generates) {
            return null;
        }
        BigInteger first = numbering.reserve();
        BigInteger highest = BigInteger.ZERO;
        for (RowImage row = copy.originals().rewind().next();
                row != null;
                row = copy.originals().next()) {
            highest = highest.max(Objects.requireNonNullElse(copy.format().id(row), highest));
        }
        if (highest.compareTo(first) < 0) {
            return first;
        }
        numbering.explicit(highest);
        return numbering.reserve();
    }

    private OkPacket evaluate(Effects.Ids ids) {
        Effects effects = writing.effects().generating(ids);
        Lease lease = coordinator();
        return OneShard.run(execution, lease, effects, () -> runner.run(lease, plan.sql()));
    }

    private void writeBack(Difference difference, RowWriter writer) {
        try {
            difference.inBatches(writer::change);
            if (plan.action() != WritePlan.Action.DELETE) {
                difference.inBatches(writer::add);
            }
        } catch (SqlError error) {
            throw error.code() == ErrorCode.DUPLICATE_ENTRY.number() && plan.rehearsal() != null
                    ? new Writing.KeyTaken(error)
                    : error;
        }
    }

    private Lease coordinator() {
        return writing.open(coordinator, Effects.Access.SHARED_LOCK).use(writing.settings());
    }

    @Override
    public void close() {
        copies.forEach(WorkingCopy::close);
    }
}
