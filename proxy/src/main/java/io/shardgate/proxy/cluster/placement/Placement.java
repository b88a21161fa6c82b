package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Describes which rows of each table a shard's database holds. The texts are a stored format, and are compared for equality.
 *
 * @param tables by table name; {@link #UNLISTED} stands for all tables that the vschema omits
 * @param databases the database names of all the keyspace's shards
 */
record Placement(Map<String, String> tables, List<String> databases) {
    static final String UNLISTED = "";
    static final String NO_ROWS = "no rows";
    private static final String ALL_ROWS = "all rows";

    static Placement of(Topology topology, Shard shard) {
        Keyspace keyspace = topology.vschema().keyspace(shard.keyspace()).orElseThrow();
        Map<String, String> tables = new HashMap<>();
        tables.put(UNLISTED, keyspace.indexOf(shard) == 0 ? ALL_ROWS : NO_ROWS);
        keyspace.tables().forEach((name, table) -> tables.put(name, describe(keyspace, table, shard)));
        return new Placement(
                tables,
                keyspace.shards().stream()
                        .map(member -> topology.location(member).database())
                        .toList());
    }

    String of(String table) {
        return tables.getOrDefault(table, tables.getOrDefault(UNLISTED, NO_ROWS));
    }

    /** Whether other shards hold the table too. */
    boolean spreads(String table) {
        return !of(table).equals(ALL_ROWS) && !of(table).equals(NO_ROWS);
    }

    private static String describe(Keyspace keyspace, Table table, Shard shard) {
        List<Shard> holders = StoredTable.shardsOf(keyspace, table);
        if (holders.size() == 1) {
            return holders.contains(shard) ? ALL_ROWS : NO_ROWS;
        }
        String range = "range %s of %s"
                .formatted(
                        shard.range(),
                        holders.stream()
                                .map(holder -> holder.range().toString())
                                .collect(Collectors.joining(",")));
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
