package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A table that a statement writes under two aliases has two working copies, and neither sees the other's changes. */
final class SelfJoins {
    private SelfJoins() {}

    /** Refuses a row changed under both aliases, as MySQL's result for it would depend on the join order. */
    static void refuseSharedRows(List<WorkingCopy> copies, List<Difference> differences) {
        IntStream.range(0, copies.size())
                .boxed()
                .collect(Collectors.groupingBy(
                        index -> copies.get(index).table().target().stored().name()))
                .forEach((table, positions) -> {
                    if (positions.size() == 1) {
                        return;
                    }
                    Set<String> written = new HashSet<>();
                    for (int index : positions) {
                        for (String row : changedRows(copies.get(index).format(), differences.get(index))) {
                            if (!written.add(row)) {
                                throw ErrorCode.UNSUPPORTED.error(
                                        "writing one row of " + table.name() + " under two names across shards");
                            }
                        }
                    }
                });
    }

    private static Set<String> changedRows(RowFormat format, Difference difference) {
        Set<String> rows = new HashSet<>();
        difference.inBatches(pairs -> pairs.forEach(pair -> rows.add(format.condition(requireNonNull(pair.before())))));
        return rows;
    }
}
