package io.shardgate.proxy.dispatch;

import static java.util.stream.Collectors.joining;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.proxy.transaction.RowMayHaveMoved;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.vschema.TableName;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Runs a write or locking read that searches several shards without gap locks, as under READ COMMITTED. It runs again
 * if a row may have moved behind its back, from a shard that it had yet to search to one that it had.
 */
public final class GaplessSearch {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int FEWEST_TRIES = 3;

    private GaplessSearch() {}

    public static OkPacket run(Planning.Planned planned, Supplier<OkPacket> statement) {
        Execution execution = planned.execution();
        Set<TableName> searched = planned.routed().effects().movement().searched();
        if (planned.shard() != null
                || searched.isEmpty()
                || execution.transactions().locksGaps()) {
            return statement.get();
        }
        SessionState session = execution.session();
        Settings variables = session.settings();
        long lastInsertId = session.lastInsertId();
        long start = System.nanoTime();
        for (int tries = 1; ; tries++) {
            try {
                return execution
                        .answer()
                        .allOrNothing(
                                execution.services().exchange().maxBytes(),
                                () -> execution.transactions().searching(searched, statement));
            } catch (RowMayHaveMoved moved) {
                session.setSettings(variables);
                session.setLastInsertId(lastInsertId);
                if (tries >= FEWEST_TRIES && System.nanoTime() - start > PATIENCE_NANOS) {
                    throw ErrorCode.ROWS_KEEP_MOVING.error(
                            searched.stream().map(TableName::name).sorted().collect(joining(", ")));
                }
            }
        }
    }
}
