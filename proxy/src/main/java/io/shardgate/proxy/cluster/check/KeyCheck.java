package io.shardgate.proxy.cluster.check;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.config.Config;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The part of {@code shardgate check} that verifies unique keys and id counters. It changes nothing. */
public final class KeyCheck {
    private KeyCheck() {}

    public static List<Finding> run(TopologyChange change) {
        Config config = change.checkedConfig();
        try (ControlPools pools = new ControlPools(config.control());
                Home home = change.openHome()) {
            List<StoredTable> tables = StoredIds.tables(config.topology(), pools);
            List<Finding> findings = new ArrayList<>();
            for (StoredTable table : tables) {
                for (IndexSchema index : table.schema().indexes()) {
                    if (index.unique() && spansShards(table, index)) {
                        new DuplicateKeys(config.topology(), pools, table, index)
                                .find()
                                .ifPresent(findings::add);
                    }
                }
            }
            if (findings.isEmpty()) {
                findings.add(Finding.ok("no unique key has a duplicate across shards"));
            }
            findings.addAll(new StoredIds(home, config.topology(), pools, tables).check());
            return findings;
        } catch (SqlError error) {
            return List.of(Finding.error("unique keys and ids can't be checked: " + error.getMessage()));
        }
    }

    /** The finding for the first of these keys that has cross-shard duplicates or can't be read. */
    public static Optional<Finding> firstBroken(Config config, StoredTable table, List<IndexSchema> keys) {
        // Separate pools, because the search changes its connections' settings.
        try (ControlPools pools = new ControlPools(config.control())) {
            return keys.stream()
                    .flatMap(key -> new DuplicateKeys(config.topology(), pools, table, key).find().stream())
                    .filter(Finding::isError)
                    .findFirst();
        }
    }

    /** Whether no single shard can enforce the key. Keys declared {@code guaranteed_unique} are included. */
    private static boolean spansShards(StoredTable table, IndexSchema index) {
        try {
            return !table.shardsEnforce(index);
        } catch (SqlError unusableVindex) {
            return true;
        }
    }
}
