package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.TableName;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A table that a statement writes under two aliases has two working copies, and neither sees the other's changes. */
final class SelfJoins {
    private SelfJoins() {}

    /** Refuses a row changed under both aliases, as MySQL's result for it would depend on the join order. */
    static void refuseSharedRows(List<WorkingCopy> copies, List<Difference> differences) {
        List<TableName> tables =
                Lists.map(copies, copy -> copy.table().target().stored().name());
        Set<Map.Entry<TableName, String>> written = new HashSet<>();
        for (int index = 0; index < copies.size(); index++) {
            TableName table = tables.get(index);
            if (Collections.frequency(tables, table) > 1) {
                for (String row : changedRows(copies.get(index).format(), differences.get(index))) {
                    if (!written.add(Map.entry(table, row))) {
                        throw ErrorCode.UNSUPPORTED.error(
                                "writing one row of " + table.name() + " under two names across shards");
                    }
                }
            }
        }
    }

    private static Set<String> changedRows(RowFormat format, Difference difference) {
        Set<String> rows = new HashSet<>();
        difference.inBatches(pairs -> pairs.forEach(pair -> rows.add(format.condition(requireNonNull(pair.before())))));
        return rows;
    }
}
