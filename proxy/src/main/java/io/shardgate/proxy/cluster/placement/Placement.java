package io.shardgate.proxy.cluster.placement;

import static io.shardgate.proxy.cluster.sidecar.SidecarSchema.PLACEMENTS;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Describes which rows of each table a shard's database holds. The texts are compared for equality, also with those that earlier releases stored.
 *
 * @param tables by table name; {@link #UNLISTED} stands for all tables that the vschema omits
 * @param databases the database names of all the keyspace's shards
 */
record Placement(Map<String, String> tables, List<String> databases) {
    static final String UNLISTED = "";
    static final String NO_ROWS = "no rows";
    private static final String ALL_ROWS = "all rows";

    static Placement of(Topology topology, Shard shard) {
        Keyspace keyspace = topology.keyspace(shard.keyspace());
        Map<String, String> tables = new HashMap<>();
        tables.put(UNLISTED, keyspace.indexOf(shard) == 0 ? ALL_ROWS : NO_ROWS);
        keyspace.tables().forEach((name, table) -> tables.put(name, describe(keyspace, table, shard)));
        return new Placement(tables, Lists.map(keyspace.shards(), topology::database));
    }

    /** What releases from before the stored topology recorded on a server, by database. */
    static Map<String, Placement> readLegacy(Connection connection) throws SQLException {
        record Line(String database, String table, String placement, String databases) {}
        List<Line> lines = PLACEMENTS.read(
                connection,
                "SELECT shard_database, table_name, placement, keyspace_databases FROM " + PLACEMENTS,
                List.of(),
                row -> new Line(
                        new String(row.getBytes(1), UTF_8),
                        new String(row.getBytes(2), UTF_8),
                        row.getString(3),
                        row.getString(4)));
        Map<String, Placement> placements = new HashMap<>();
        for (Line line : lines) {
            Placement placement = placements.computeIfAbsent(
                    line.database(), absent -> new Placement(new HashMap<>(), new ArrayList<>()));
            placement.tables.put(line.table(), line.placement());
            placement.databases.addAll(line.databases().lines().toList());
        }
        return placements;
    }

    String of(String table) {
        return tables.getOrDefault(table, tables.getOrDefault(UNLISTED, NO_ROWS));
    }

    /** Whether other shards hold the table too. */
    boolean spreads(String table) {
        return !of(table).equals(ALL_ROWS) && !of(table).equals(NO_ROWS);
    }

    static String describe(Keyspace keyspace, Table table, Shard shard) {
        List<Shard> holders = keyspace.shardsOf(table);
        if (holders.size() == 1) {
            return holders.contains(shard) ? ALL_ROWS : NO_ROWS;
        }
        String range = "range %s of %s"
                .formatted(
                        shard.range(),
                        Lists.join(",", holders, holder -> holder.range().toString()));
        if (table.kind() == Table.Kind.REFERENCE) {
            return "a copy for " + range;
        }
        ColumnVindex primary = table.primaryVindex();
        Map<String, String> parameters = primary.vindex().params();
        return "%s by %s(%s)%s"
                .formatted(
                        range,
                        primary.vindex().type(),
                        String.join(",", primary.columns()).toLowerCase(Locale.ROOT),
                        parameters.isEmpty() ? "" : " " + parameters);
    }
}
