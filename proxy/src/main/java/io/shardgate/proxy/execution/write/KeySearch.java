package io.shardgate.proxy.execution.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Searches shards for the rows that have given values in a unique key.
 *
 * <p>Under REPEATABLE READ a locking read that finds nothing locks a gap, and writers of different values then
 * deadlock. So the first search runs on a READ COMMITTED side connection, outside the transaction. It uses NOWAIT, as a
 * conflicting lock may belong to the transaction itself.
 */
final class KeySearch {
    private static final Set<ValueKind> SAME_IN_ANY_SESSION =
            EnumSet.of(ValueKind.INTEGER, ValueKind.DECIMAL, ValueKind.TEXT, ValueKind.BINARY);

    private final WriteContext write;
    private final WriteTarget.UniqueKey key;
    private final KeyReader reader;
    private final String table;

    KeySearch(WriteContext write, WriteTarget target, WriteTarget.UniqueKey key) {
        this.write = write;
        this.key = key;
        Stream<ColumnSchema> columns = key.index()
                .columnNames()
                .map(name -> requireNonNull(target.schema().column(name)));
        this.reader = new KeyReader(columns.toList(), key.index().expressions().toList());
        this.table = target.stored().quoted();
    }

    /** The values found on each shard, or empty for a shard where the search met a locked row. */
    Map<Shard, Optional<List<KeyValues>>> searchOutsideTransaction(Map<Shard, List<KeyValues>> sought) {
        Map<Shard, ShardConnection> connections = new LinkedHashMap<>();
        sought.keySet()
                .forEach(shard -> connections.put(
                        shard, withSettingsForKey(write.context().transactions().sideConnection(shard))));
        connections.forEach((shard, connection) -> write.send(
                connection, query(reader.selectList(), requireNonNull(sought.get(shard)), Locking.FOR_SHARE_NOWAIT)));
        Map<Shard, Optional<List<KeyValues>>> found = new LinkedHashMap<>();
        connections.forEach((shard, connection) -> found.put(shard, unlessLocked(connection)));
        return found;
    }

    /** The transaction's own locks don't block this search. Empty if it meets another's lock and may not wait. */
    Optional<List<KeyValues>> searchInTransaction(Shard shard, List<KeyValues> sought, boolean waits) {
        ShardConnection connection = withSettingsForKey(write.context().open(shard, Effects.Access.SHARED_LOCK));
        write.send(
                connection, query(reader.selectList(), sought, waits ? Locking.FOR_SHARE : Locking.FOR_SHARE_NOWAIT));
        return unlessLocked(connection);
    }

    /** The value as a duplicate-key error prints it, if a row on the shard has it. */
    Optional<String> shown(Shard shard, KeyValues value) {
        ShardConnection connection = write.forValues(shard);
        String parts = Lists.join(", ", key.index().parts(), IndexSchema.Part::sql);
        return connection
                .query(query(
                        "CAST(CONVERT(CONCAT_WS('-', " + parts + ") USING utf8mb4) AS BINARY)",
                        List.of(value),
                        Locking.FOR_SHARE))
                .stream()
                .findFirst()
                .map(cells -> cells[0] == null ? "?" : new String(cells[0], UTF_8));
    }

    /** Without the index hint MySQL may scan a small table, and would then conflict with the lock on any row. */
    String query(String items, List<KeyValues> sought, Locking locking) {
        return "SELECT /*+ INDEX(%s %s) */ %s FROM %1$s WHERE %s %s %s"
                .formatted(
                        table,
                        SqlTemplate.quote(key.index().name()),
                        items,
                        condition(sought),
                        SqlTemplate.NO_LIMIT,
                        locking.sql());
    }

    private String condition(List<KeyValues> sought) {
        List<IndexSchema.Part> parts = key.index().parts();
        IndexSchema.Part first = parts.getFirst();
        if (parts.size() == 1 && first.prefixLength() == 0 && first.column() != null) {
            return sought.stream()
                    .map(row -> row.of(first).sql())
                    .distinct()
                    .collect(Collectors.joining(",", first.sql() + " IN (", ")"));
        }
        return sought.stream()
                .map(row -> Lists.join(
                        " AND ", parts, part -> equality(part, row.of(part).sql())))
                .distinct()
                .collect(Collectors.joining(" OR "));
    }

    private static String equality(IndexSchema.Part part, String literal) {
        if (part.prefixLength() == 0) {
            return part.sql() + " = " + literal;
        }
        // The LIKE lets MySQL use the prefix index, and the comparison of LEFT() is the exact test.
        String prefix = part.indexed(literal);
        return "(%s = %s OR %1$s LIKE CONCAT(REPLACE(REPLACE(REPLACE(RTRIM(%s), '|', '||'), '%%', '|%%'), '_', '|_'), '%%') ESCAPE '|') AND %s = %3$s"
                .formatted(SqlTemplate.quote(requireNonNull(part.column())), literal, prefix, part.sql());
    }

    /** Cached prepared statements depend on sql_mode, so the settings change only for key types that need it. */
    ShardConnection withSettingsForKey(ShardConnection connection) {
        boolean plain = key.index().parts().stream().allMatch(part -> part.column() != null && part.prefixLength() == 0)
                && key.columns().stream().allMatch(column -> SAME_IN_ANY_SESSION.contains(ValueKind.of(column.type())));
        return plain ? connection : connection.use(ExactValues.forLoading(connection.settings()));
    }

    private Optional<List<KeyValues>> unlessLocked(ShardConnection connection) {
        List<KeyValues> found = new ArrayList<>();
        try {
            connection.readRows().forEach(false, cells -> found.add(reader.read(cells, 0, connection.shard())));
            return Optional.of(found);
        } catch (ServerError error) {
            if (error.code() != MysqlErrors.LOCK_NOT_FREE) {
                throw error;
            }
            return Optional.empty();
        }
    }
}
