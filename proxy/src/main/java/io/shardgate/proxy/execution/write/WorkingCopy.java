package io.shardgate.proxy.execution.write;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.ShardWarnings;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.rows.BatchWriter;
import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.execution.rows.IntermediateTable;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.planner.write.TableDefinition;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.key.UnplaceableValueException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A temporary table on the coordinator that replaces a written table, and holds the rows that the write can affect. */
final class WorkingCopy implements AutoCloseable {
    /** The copy must have exactly the keys of its definition, whatever the server's policy on primary keys. */
    private static final Map<String, String> ANY_KEYS =
            Map.of("sql_require_primary_key", "0", "sql_generate_invisible_primary_key", "0");

    /** Errors for a generated column, functional key, default or CHECK that uses the AUTO_INCREMENT column. */
    private static final Set<Integer> EXPRESSION_OVER_ID = Set.of(3109, 3754, 3773, 3818);

    private static final Pattern COUNTER = Pattern.compile("\\n\\).* AUTO_INCREMENT=(\\d+)");

    private final WriteContext write;
    private final StatementContext context;
    private final WritePlan.Written table;
    private final WriteTarget target;
    private final Shard coordinator;
    private final RowFormat format;
    private final TableDefinition definition;
    private final RowImages originals;
    private final List<RowImages> readings = new ArrayList<>();

    /** @param searched the unique keys whose values are read along with each row */
    WorkingCopy(WriteContext write, WritePlan.Written table, Shard coordinator, List<WriteTarget.UniqueKey> searched) {
        this.write = write;
        this.context = write.context();
        this.table = table;
        this.target = table.target();
        this.coordinator = coordinator;
        // Refuses ENUM and SET columns whose members the server can't print exactly.
        target.schema().columns().stream().map(CopyLayout.Column::of).forEach(IntermediateTable::column);
        List<Shard> holders = target.stored().shards();
        String shown = showCreateTable(
                holders.contains(coordinator) ? coordinator : holders.getFirst(),
                target.stored().quoted());
        this.definition = new TableDefinition(shown, target, table.idle());
        this.format = new RowFormat(target, definition.storedColumns(), searched);
        this.originals = new RowImages(context);
    }

    WritePlan.Written table() {
        return table;
    }

    RowFormat format() {
        return format;
    }

    /**
     * Reads and locks the rows that an UPDATE or DELETE can touch, shard after shard. Returns the filters' warnings.
     */
    Diagnostics gather(WritePlan.Candidates candidates) {
        List<Diagnostics> raised = new ArrayList<>();
        for (Shard shard : write.targets(candidates.route())) {
            ShardConnection connection = write.forClient(shard);
            context.send(connection, SqlTemplate.of("SELECT " + format.tableItems() + " FROM", candidates.source()));
            OkPacket end = connection.readRows().forEach(context.binary(), cells -> keep(cells, shard));
            raised.add(connection.diagnostics(end));
        }
        return ShardWarnings.combine(context.tokens(), raised);
    }

    /** Reads and locks the rows that share a unique value with any of these. */
    void gatherColliding(List<RowImage> tried) {
        List<KeyValues> rows = tried.stream().map(format::keys).toList();
        for (WriteTarget.UniqueKey key : target.uniqueKeys()) {
            Map<Shard, List<KeyValues>> sought = new TreeMap<>(Shard.ORDER);
            rows.stream()
                    .filter(row -> !row.hasNullIn(key.index()))
                    .forEach(row -> holders(key, row)
                            .forEach(shard -> sought.computeIfAbsent(shard, any -> new ArrayList<>())
                                    .add(row)));
            KeySearch search = new KeySearch(write, target, key);
            search.searchOutsideTransaction(sought).forEach((shard, seen) -> {
                List<KeyValues> wanted = seen.orElseGet(() -> requireNonNull(sought.get(shard)));
                if (!wanted.isEmpty()) {
                    ShardConnection connection = write.forValues(shard);
                    write.send(connection, search.query(format.tableItems(), wanted, Locking.FOR_UPDATE));
                    connection.readRows().forEach(false, cells -> keep(cells, shard));
                }
            });
        }
    }

    /** Reads and locks every row. */
    void gatherAll() {
        List<Shard> all = target.stored().shards();
        for (Shard shard : target.isSharded() ? all : List.of(all.getFirst())) {
            ShardConnection connection = write.forValues(shard);
            String name = target.stored().quoted();
            String sql = "SELECT %s FROM %s %s %s"
                    .formatted(format.tableItems(), name, SqlTemplate.NO_LIMIT, Locking.FOR_UPDATE.sql());
            write.send(connection, sql);
            connection.readRows().forEach(false, cells -> keep(cells, shard));
        }
    }

    private List<Shard> holders(WriteTarget.UniqueKey key, KeyValues row) {
        List<Shard> all = target.stored().shards();
        KeyMapper mapper = target.placement();
        if (mapper == null || key.guard() != WriteTarget.Guard.SHARD) {
            return target.isSharded() ? all : List.of(all.getFirst());
        }
        try {
            return List.of(target.stored().shardOf(mapper.placeStored(row.values(target.shardingColumns()))));
        } catch (UnplaceableValueException leftToTheRealRun) {
            return all;
        }
    }

    private void keep(byte[] @Nullable [] cells, Shard shard) {
        cells[0] = Long.toString(
                        (long) target.stored().keyspace().indexOf(shard) << RowImage.SEQUENCE_BITS | originals.count())
                .getBytes(US_ASCII);
        originals.add(cells);
    }

    /** The rows gathered so far. */
    RowImages originals() {
        return originals;
    }

    void createWithoutKeys() {
        create(definition.withoutKeys(table.copy()), false);
    }

    /** @param repeats whether a row may have been gathered twice, by two keys */
    void createWithKeys(@Nullable BigInteger firstId, boolean repeats) {
        try {
            create(definition.withKeys(table.copy(), firstId), repeats);
        } catch (ServerError error) {
            throw EXPRESSION_OVER_ID.contains(error.code())
                    ? ErrorCode.UNSUPPORTED.error(
                            "a sequence's ids in this statement, as the table has an expression over that column")
                    : error;
        }
    }

    private void create(String sql, boolean repeats) {
        ShardConnection connection = connectionTo(coordinator);
        IntermediateTable.dropBeforeAndAfter(connection, table.copy());
        // Not queued, as the caller expects some errors, and a queued statement that fails closes the connection.
        connection.execute(sql);
        List<String> columns = Stream.concat(Stream.of(TableDefinition.ROW_NUMBER), format.names().stream())
                .toList();
        String onRepeat = repeats ? " ON DUPLICATE KEY UPDATE %s = %<s".formatted(TableDefinition.ROW_NUMBER) : "";
        BatchWriter writer = new BatchWriter(connection, BatchWriter.insertInto(table.copy(), columns), onRepeat);
        originals.forEach(row -> writer.add(row.number() + "," + format.values(row)));
        writer.finish();
    }

    /** The copy's AUTO_INCREMENT counter. A failed statement doesn't roll it back. */
    BigInteger counter() {
        Matcher counter = COUNTER.matcher(showCreateTable(coordinator, table.copy()));
        return counter.find() ? new BigInteger(counter.group(1)) : BigInteger.ONE;
    }

    /** Clears the row numbers, which would make an existing row differ from an identical one that REPLACE writes. */
    void forgetRowNumbers() {
        String unstamped = target.schema().columns().stream()
                .filter(ColumnSchema::onUpdateNow)
                .map(column -> ", %s = %<s".formatted(SqlTemplate.quote(column.name())))
                .collect(Collectors.joining());
        connectionTo(coordinator)
                .execute("UPDATE %s SET %s = NULL%s %s"
                        .formatted(table.copy(), TableDefinition.ROW_NUMBER, unstamped, SqlTemplate.NO_LIMIT));
    }

    /** The copy's rows in row number order, new rows first. The result is closed with this object. */
    RowImages read() {
        RowImages rows = new RowImages(context);
        readings.add(rows);
        ShardConnection connection = connectionTo(coordinator);
        connection.send("SELECT %s FROM %s FORCE INDEX (%s) ORDER BY %<s %s"
                .formatted(format.copyItems(), table.copy(), TableDefinition.ROW_NUMBER, SqlTemplate.NO_LIMIT));
        connection.readRows().forEach(false, rows::add);
        return rows;
    }

    private String showCreateTable(Shard shard, String name) {
        byte[] shown = connectionTo(shard).query("SHOW CREATE TABLE " + name).getFirst()[1];
        return new String(requireNonNull(shown), UTF_8);
    }

    private ShardConnection connectionTo(Shard shard) {
        return context.open(shard, Effects.Access.SHARED_LOCK)
                .use(ExactValues.forLoading(write.settings()).with(ANY_KEYS));
    }

    @Override
    public void close() {
        originals.close();
        readings.forEach(RowImages::close);
    }
}
