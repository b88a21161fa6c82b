package io.shardgate.proxy.cluster.placement;

import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * How a later topology treats the keyspaces of an earlier one.
 *
 * @param keyspaces those with other ranges or databases
 * @param moved the tables of the other keyspaces whose rows belong elsewhere now
 * @param redefined the tables with any other entry in the vschema, such as one with a new lookup vindex
 */
public record PlacementChange(Set<String> keyspaces, Set<TableName> moved, Set<TableName> redefined) {
    public static PlacementChange between(Topology before, Topology after) {
        PlacementChange change = new PlacementChange(new HashSet<>(), new HashSet<>(), new HashSet<>());
        for (Keyspace old : before.vschema().keyspaces().values()) {
            after.vschema().keyspace(old.name()).ifPresent(now -> {
                if (old.shards().equals(now.shards()) && before.hasDatabasesOf(after, old.shards())) {
                    change.compareTables(old, now);
                } else {
                    change.keyspaces.add(old.name());
                }
            });
        }
        return change;
    }

    /** Whether all rows stay where they are. */
    public boolean isEmpty() {
        return keyspaces.isEmpty() && moved.isEmpty();
    }

    public boolean moves(TableName table) {
        return keyspaces.contains(table.keyspace()) || moved.contains(table);
    }

    /** Whether any table of the keyspace moves. */
    public boolean touches(String keyspace) {
        return keyspaces.contains(keyspace)
                || moved.stream().anyMatch(table -> table.keyspace().equals(keyspace));
    }

    private void compareTables(Keyspace old, Keyspace now) {
        Stream.concat(old.tables().keySet().stream(), now.tables().keySet().stream())
                .forEach(name -> {
                    Table before = old.tableOrUnlisted(name);
                    Table after = now.tableOrUnlisted(name);
                    if (!before.equals(after)) {
                        redefined.add(before.name());
                        if (old.shards().stream()
                                .anyMatch(shard -> !Placement.describe(old, before, shard)
                                        .equals(Placement.describe(now, after, shard)))) {
                            moved.add(before.name());
                        }
                    }
                });
    }
}
