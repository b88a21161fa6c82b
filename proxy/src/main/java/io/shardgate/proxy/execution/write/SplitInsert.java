package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.InFlightStatement;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.proxy.execution.rows.RowBatch;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.planner.write.StoredLiterals;
import io.shardgate.routing.planner.write.WrittenRows;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.ShardSql;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.KeyspaceId;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sends each row of an INSERT to its shard as the client wrote it, with any generated id spliced in. */
final class SplitInsert {
    private static final int SMALLEST_CUT = 32;

    private final WriteContext writeContext;
    private final StatementContext context;
    private final WritePlan.SplitInsert plan;
    private final WriteTarget target;
    private final WrittenRows rows;
    private final Numbering numbering;
    private final List<ColumnSchema> shardingColumns;
    private final boolean needsUpkeep;
    /** Each row's keyspace id, cached. A row whose sharding key is generated has none until it is numbered. */
    private final @Nullable KeyspaceId[] keyspaceIds;

    private final Map<Shard, List<Integer>> rowsByShard = new TreeMap<>(Shard.ORDER);
    private final List<Change> changes = new ArrayList<>();
    private final List<@Nullable BigInteger> givenIds = new ArrayList<>();

    private record Failure(int row, SqlError error) {}

    SplitInsert(WriteContext writeContext, WritePlan.SplitInsert plan) {
        this.writeContext = writeContext;
        this.context = writeContext.context();
        this.plan = plan;
        this.target = plan.target();
        this.rows = new WrittenRows(plan, context.arguments());
        this.numbering = new Numbering(context, target, false);
        this.shardingColumns = target.shardingColumns();
        this.needsUpkeep = target.needsUpkeep();
        this.keyspaceIds = new KeyspaceId[rows.count()];
    }

    /** Empty, with nothing changed, if only MySQL can evaluate some key's value. */
    Optional<OkPacket> run() {
        // Checks before reserving ids, so that none are wasted if the statement falls back to a working copy.
        if (!rows.isComplete() || !allRows().allMatch(this::isReadable)) {
            return Optional.empty();
        }
        if (target.id() != null) {
            expectIds();
            numbering.reserve();
            number();
        }
        Optional<OkPacket> end = allRows().allMatch(this::place) ? settling(this::write) : Optional.empty();
        if (end.isEmpty()) {
            numbering.giveBack();
        }
        return end;
    }

    private Optional<OkPacket> write() {
        if (rows.count() == 1 && !needsUpkeep) {
            return Optional.of(send());
        }
        return writeContext.unlessDeclined(() -> {
            OkPacket written = send();
            RowBatch.split(changes).forEach(new UniqueKeyEnforcer(writeContext, target, numbering)::addKeys);
            return written;
        });
    }

    /** On the event loop, for one row that needs an id and no other writes: sends it, or returns null with nothing written. */
    @Nullable
    InFlightStatement tryBegin() {
        if (!rows.isComplete() || !isReadable(0)) {
            return null;
        }
        expectIds();
        if (!numbering.tryReserve()) {
            return null;
        }
        number();
        if (!place(0)) {
            numbering.giveBack();
            return null;
        }
        Shard shard = rowsByShard.keySet().iterator().next();
        Request request = request(shard, List.of(0));
        ShardConnection connection = context.transactions().tryOpen(shard, writeContext.effects());
        if (connection == null || !InFlightStatement.canSend(connection, request)) {
            return InFlightStatement.blocked(() -> settling(this::write).orElseThrow());
        }
        connection.send(request);
        Supplier<Optional<OkPacket>> reply = () -> {
            SplitReplies replies = new SplitReplies(context, plan.otherwise().ignores(), 1);
            replies.read(connection, List.of(0));
            return Optional.of(replies.combine());
        };
        return new InFlightStatement(
                List.of(connection), () -> true, () -> settling(reply).orElseThrow());
    }

    /** Leaves the table's AUTO_INCREMENT counter where MySQL would, whether the write succeeds or fails. */
    private Optional<OkPacket> settling(Supplier<Optional<OkPacket>> write) {
        try {
            return write.get().map(this::settle);
        } catch (SqlError error) {
            if (target.id() == null || RowFault.of(error).isEmpty()) {
                throw error;
            }
            Failure first = firstFailure(error);
            numbering.settle(numbering.freeAfterFailure(
                    givenIds, first.row(), RowFault.of(first.error()).orElseThrow()));
            throw first.error();
        }
    }

    private OkPacket settle(OkPacket end) {
        if (plan.conflicts() == WritePlan.Conflicts.FAIL) {
            numbering.settle();
            return numbering.report(end, writeContext.effects());
        }
        // No row was inserted: all were ignored, or the only one became an update.
        if (end.affectedRows() == 0
                || (rows.count() == 1 && end.affectedRows() == 2 && plan.conflicts() == WritePlan.Conflicts.UPDATE)) {
            numbering.giveBack();
        }
        return end;
    }

    /** The first row that fails on an unsharded server, if that affects the id counter. Otherwise the last row. */
    private Failure firstFailure(SqlError error) {
        int named = RowNumbers.of(error.getMessage());
        if (RowFault.of(error).orElseThrow() == RowFault.BEFORE_NUMBERING && named > 0 && named <= rows.count()) {
            return new Failure(named - 1, error);
        }
        AtomicReference<Failure> first = new AtomicReference<>(new Failure(rows.count() - 1, error));
        // No second write with triggers, whose side effects may survive a rollback.
        if (rows.count() > 1 && !target.schema().hasTriggers() && numbering.dependsOnFailure(givenIds, 0)) {
            writeContext.unlessDeclined(() -> {
                IntStream.range(0, Math.min(rows.count(), RowFault.MAX_ROWS_SEARCHED))
                        .takeWhile(row -> numbering.dependsOnFailure(givenIds, row))
                        .mapToObj(this::writeAlone)
                        .flatMap(Optional::stream)
                        .findFirst()
                        .ifPresent(first::set);
                throw new WriteContext.Declined();
            });
        }
        return first.get();
    }

    private Optional<Failure> writeAlone(int row) {
        Shard shard = Lists.find(
                        rowsByShard.entrySet(), chosen -> chosen.getValue().contains(row))
                .orElseThrow()
                .getKey();
        SplitReplies replies = new SplitReplies(context, plan.otherwise().ignores(), rows.count());
        try {
            ShardConnection connection = writeContext.forClient(shard);
            connection.send(request(shard, List.of(row)));
            replies.read(connection, List.of(row));
            replies.combine();
            if (needsUpkeep) {
                new UniqueKeyEnforcer(writeContext, target, numbering).addKeys(List.of(changes.get(row)));
            }
            return Optional.empty();
        } catch (SqlError error) {
            if (RowFault.of(error).isEmpty()) {
                throw error;
            }
            return Optional.of(new Failure(row, error));
        }
    }

    private IntStream allRows() {
        return IntStream.range(0, rows.count());
    }

    private boolean isReadable(int row) {
        ColumnSchema id = target.id();
        Value given = id == null ? null : rows.value(row, id);
        if (id != null
                && !(given instanceof Value.Null)
                && StoredLiterals.integer(requireNonNull(given), id.type()).isEmpty()) {
            return false;
        }
        boolean generates = id != null && numbering.generates(givenId(row));
        // With IGNORE, REPLACE or ON DUPLICATE KEY, only a working copy shows which generated ids are used.
        if (generates && plan.conflicts() != WritePlan.Conflicts.FAIL) {
            return false;
        }
        boolean placed = (generates && shardingColumns.contains(id))
                || !target.isSharded()
                || keyspaceId(row).isPresent();
        return placed
                && (!needsUpkeep
                        || target.keyColumns().stream()
                                .allMatch(column ->
                                        column.equals(id) || cell(row, column).isPresent()));
    }

    private @Nullable BigInteger givenId(int row) {
        ColumnSchema id = requireNonNull(target.id());
        return StoredLiterals.integer(rows.value(row, id), id.type()).orElse(null);
    }

    private void expectIds() {
        for (int row = 0; row < rows.count(); row++) {
            givenIds.add(givenId(row));
            numbering.expect(givenIds.getLast());
        }
    }

    private void number() {
        for (int row = 0; row < rows.count(); row++) {
            BigInteger id = numbering.next(givenIds.get(row));
            if (!id.equals(givenIds.get(row))) {
                rows.setGeneratedId(row, id);
            }
        }
    }

    private boolean place(int row) {
        Optional<KeyspaceId> id = target.isSharded() ? keyspaceId(row) : Optional.empty();
        if (target.isSharded() && id.isEmpty()) {
            return false;
        }
        List<Shard> shards = target.stored().shards();
        Shard shard =
                id.map(target.stored().keyspace()::shardOf).map(shards::get).orElseGet(shards::getFirst);
        rowsByShard.computeIfAbsent(shard, key -> new ArrayList<>()).add(row);
        if (needsUpkeep) {
            Map<String, KeyLiteral> cells = new HashMap<>();
            for (ColumnSchema column : target.keyColumns()) {
                cell(row, column).ifPresent(cell -> cells.put(column.name(), cell));
            }
            changes.add(new Change(null, new KeyValues(cells, shard, id.orElse(null))));
            return cells.size() == target.keyColumns().size();
        }
        return true;
    }

    private Optional<KeyspaceId> keyspaceId(int row) {
        if (keyspaceIds[row] == null) {
            keyspaceIds[row] = requireNonNull(target.placement())
                    .placeLiteral(rows.values(row, shardingColumns))
                    .orElse(null);
        }
        return Optional.ofNullable(keyspaceIds[row]);
    }

    private Optional<KeyLiteral> cell(int row, ColumnSchema column) {
        Value value = rows.value(row, column);
        return value instanceof Value.Null && column.nullable()
                ? Optional.of(KeyLiteral.NULL)
                : StoredLiterals.stored(value, column.type()).map(bytes -> ExactValues.key(bytes, column.type()));
    }

    private OkPacket send() {
        SplitReplies replies = new SplitReplies(context, plan.otherwise().ignores(), rows.count());
        // Upserts lock existing rows, so they go shard by shard, and two of them can't deadlock.
        boolean inTurn = plan.conflicts() != WritePlan.Conflicts.FAIL;
        Map<Shard, Deque<List<Integer>>> unsent = new LinkedHashMap<>();
        rowsByShard.forEach((shard, chosen) -> unsent.put(shard, pieces(chosen)));
        while (!unsent.isEmpty()) {
            List<Shard> wave =
                    unsent.keySet().stream().limit(inTurn ? 1 : unsent.size()).toList();
            List<ShardConnection> connections = new ArrayList<>();
            for (Shard shard : wave) {
                ShardConnection connection = rowsByShard.size() == 1
                        ? context.open(shard, Effects.Access.WRITE)
                        : writeContext.forClient(shard);
                connection.send(request(shard, requireNonNull(unsent.get(shard)).getFirst()));
                connections.add(connection);
            }
            for (ShardConnection connection : connections) {
                Deque<List<Integer>> pieces = requireNonNull(unsent.get(connection.shard()));
                if (!replies.read(connection, pieces.removeFirst()) || pieces.isEmpty()) {
                    unsent.remove(connection.shard());
                }
            }
        }
        return replies.combine();
    }

    /**
     * Splits a shard's rows of a prepared INSERT into powers of two. The share differs at each execution and a long
     * statement is slow to prepare, so this lets a few cached statements serve all shares.
     */
    private Deque<List<Integer>> pieces(List<Integer> chosen) {
        Deque<List<Integer>> pieces = new ArrayDeque<>();
        boolean cuts = context.binary() && rowsByShard.size() > 1;
        for (int from = 0; from < chosen.size(); from += pieces.getLast().size()) {
            int left = chosen.size() - from;
            pieces.add(
                    chosen.subList(from, from + (cuts && left >= SMALLEST_CUT ? Integer.highestOneBit(left) : left)));
        }
        return pieces;
    }

    private Request request(Shard shard, List<Integer> chosen) {
        List<Parameter> given = context.parameters();
        ShardSql sql = rows.render(chosen, context.database(shard), given != null);
        context.listener().sent(shard, sql.text());
        if (given == null) {
            return new Request(sql.text(), null);
        }
        List<Parameter> parameters = Arrays.stream(sql.parameters())
                .mapToObj(position -> position < given.size()
                        ? given.get(position)
                        : Parameter.ofUnsigned(rows.generatedId(position - given.size())
                                .orElseThrow()
                                .longValue()))
                .toList();
        return new Request(sql.text(), parameters);
    }
}
