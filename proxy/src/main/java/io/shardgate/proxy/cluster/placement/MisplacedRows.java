package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.FunctionalVindex;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.key.UnplaceableValueException;
import io.shardgate.vschema.key.Value;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;

/** Reads a table's vindex columns on every shard, to find the rows that a statement routed by them would miss. */
record MisplacedRows(Topology topology, ControlPools pools) {
    static final long ALL = Long.MAX_VALUE;

    /** Whether a row's shard can be computed from the row alone, with no lookup table. */
    static boolean canJudge(StoredTable table) {
        return table.table().kind() == Table.Kind.SHARDED
                && table.shards().size() > 1
                && table.primaryVindex().vindex() instanceof FunctionalVindex
                && table.primaryVindex().columns().stream()
                        .allMatch(name -> table.schema().column(name) != null);
    }

    /** A message for each of the shard's tables with a misplaced row among its first {@code limit} rows. */
    List<String> describe(Shard shard, long limit) throws SQLException {

        List<String> found = new ArrayList<>();
        for (StoredTable table : SchemaTracker.tablesOf(shard, topology, pools)) {
            describe(table, shard, limit).ifPresent(found::add);
        }
        return found;
    }

    private Optional<String> describe(StoredTable table, Shard shard, long limit) throws SQLException {
        if (!table.shards().contains(shard)
                && DatabaseAddress.of(topology, shard)
                        .hasRows(pools, table.name().name())) {
            return Optional.of("table %s has misplaced rows on shard %s: it lives whole on %s"
                    .formatted(table.name(), shard, table.shards().getFirst()));
        }
        long rows = canJudge(table) ? count(table, shard, limit) : 0;
        return rows == 0
                ? Optional.empty()
                : Optional.of("table %s has %d misplaced rows on shard %s: vindex %s leads elsewhere"
                        .formatted(
                                table.name(), rows, shard, table.primaryVindex().name()));
    }

    long count(StoredTable table, Shard shard, long limit) throws SQLException {
        ColumnVindex vindex = table.primaryVindex();
        List<ColumnSchema> columns = table.vindexColumns(vindex);
        KeyMapper mapper = table.mapper(vindex);
        DatabaseAddress site = DatabaseAddress.of(topology, shard);
        String sql = "SELECT %s FROM %s LIMIT %d"
                .formatted(Lists.join(", ", columns, MisplacedRows::asStored), table.quotedIn(site.database()), limit);
        LongAdder misplaced = new LongAdder();
        try (Connection connection = pools.connect(site.server())) {
            Jdbc.scan(connection, sql, row -> misplaced.add(belongs(values(row, columns), mapper, shard) ? 0 : 1));
        }
        return misplaced.sum();
    }

    private static String asStored(ColumnSchema column) {
        String name = SqlTemplate.quote(column.name());
        // CAST truncates a DOUBLE's text to 22 characters. Going through JSON keeps all digits.
        String value = ValueKind.of(column.type()) == ValueKind.FLOATING
                ? "CAST(CAST(" + name + " AS DOUBLE) AS JSON)"
                : column.type().definition().endsWith(" zerofill") ? name + " + 0" : name;
        return "CAST(" + value + " AS BINARY)";
    }

    private static List<Value> values(ResultSet row, List<ColumnSchema> columns) throws SQLException {
        List<Value> values = new ArrayList<>();
        for (ColumnSchema column : columns) {
            values.add(Value.stored(row.getBytes(values.size() + 1), column.type()));
        }
        return values;
    }

    private static boolean belongs(List<Value> values, KeyMapper mapper, Shard shard) {
        try {
            return shard.range().contains(mapper.placeStored(values));
        } catch (UnplaceableValueException belongsNowhere) {
            return false;
        }
    }
}
