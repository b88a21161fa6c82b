package io.shardgate.proxy.control.placement;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.control.ControlPools;
import io.shardgate.proxy.control.Finding;
import io.shardgate.proxy.control.Jdbc;
import io.shardgate.proxy.control.SchemaTracker;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The part of {@code check} that is about where rows are. It reads every row's key, and changes nothing. */
public final class PlacementCheck {
    private final Topology topology;
    private final ControlPools pools;

    private PlacementCheck(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
    }

    public static List<Finding> run(Config config) {
        try (ControlPools pools = new ControlPools(config.control())) {
            return new PlacementCheck(config.topology(), pools).inspectAll();
        }
    }

    private List<Finding> inspectAll() {
        Survey survey = new Survey(topology, null, pools);
        List<Finding> findings = new ArrayList<>();
        try {
            survey.requireNoneStranded(pools);
        } catch (SqlError refusal) {
            findings.add(Finding.error(String.valueOf(refusal.getMessage())));
        }
        // The servers that are down have been reported already.
        List<CompletableFuture<List<Finding>>> inspections = topology.primaries().stream()
                .filter(server -> !survey.unreachable().containsKey(server))
                .map(server -> CompletableFuture.supplyAsync(
                        () -> topology.shardsOn(server).stream()
                                .flatMap(shard -> inspect(shard).stream())
                                .toList(),
                        Thread::startVirtualThread))
                .toList();
        inspections.forEach(inspection -> findings.addAll(inspection.join()));
        return findings.isEmpty() && survey.unreachable().isEmpty()
                ? List.of(Finding.ok("no shard holds a misplaced row"))
                : findings;
    }

    private List<Finding> inspect(Shard shard) {
        Keyspace keyspace = topology.vschema().keyspace(shard.keyspace()).orElseThrow();
        List<Finding> findings = new ArrayList<>();
        try {
            for (TableSchema schema : SchemaTracker.tablesOf(shard, topology, pools)) {
                Table placed = keyspace.tableOrUnlisted(schema.name().name());
                if (!schema.isView()) {
                    inspect(new StoredTable(keyspace, placed, schema), shard).ifPresent(findings::add);
                }
            }
        } catch (SQLException e) {
            findings.add(Finding.error("the rows of shard " + shard + " can't be read: " + Jdbc.reason(e)));
        }
        return findings;
    }

    private Optional<Finding> inspect(StoredTable table, Shard shard) throws SQLException {
        if (!table.shards().contains(shard)
                && Site.of(topology, shard).hasRows(pools, table.name().name())) {
            return Optional.of(Finding.error("table %s has misplaced rows on shard %s: it lives whole on %s"
                    .formatted(table.name(), shard, table.shards().getFirst())));
        }
        long rows = MisplacedRows.canJudge(table) ? new MisplacedRows(topology, pools).count(table, shard) : 0;
        return rows == 0
                ? Optional.empty()
                : Optional.of(Finding.error("table %s has %d misplaced rows on shard %s: vindex %s leads elsewhere"
                        .formatted(
                                table.name(),
                                rows,
                                shard,
                                table.table().primaryVindex().name())));
    }
}
