package io.shardgate.proxy.execution.dispatch;

import static java.util.stream.Collectors.joining;

import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.transaction.RowMayHaveMoved;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.vschema.TableName;
import java.util.Optional;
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

    private final StatementContext context;
    private final Set<TableName> searched;
    private final Supplier<OkPacket> statement;
    private final long start = System.nanoTime();

    private GaplessSearch(StatementContext context, Set<TableName> searched, Supplier<OkPacket> statement) {
        this.context = context;
        this.searched = searched;
        this.statement = statement;
    }

    public static OkPacket run(Planning.Planned planned, Supplier<OkPacket> statement) {
        StatementContext context = planned.context();
        Effects effects = planned.routed().effects();
        Set<TableName> searched = effects.movement().searched();
        if (planned.shard() != null
                || searched.isEmpty()
                || context.transactions().locksGaps()) {
            return statement.get();
        }
        GaplessSearch search = new GaplessSearch(context, searched, statement);
        // One transaction for all further tries keeps the rows that any of them has locked from moving on.
        return search.attempt()
                .orElseGet(() -> effects.access() == Effects.Access.WRITE
                        ? context.transactions().atomically(search::repeat)
                        : search.repeat());
    }

    private OkPacket repeat() {
        for (int tries = 1; tries < FEWEST_TRIES || System.nanoTime() - start < PATIENCE_NANOS; tries++) {
            Optional<OkPacket> end = attempt();
            if (end.isPresent()) {
                return end.get();
            }
        }
        throw ErrorCode.ROWS_KEEP_MOVING.error(
                searched.stream().map(TableName::name).sorted().collect(joining(", ")));
    }

    /** Empty, with nothing changed, if it may have missed a row. */
    private Optional<OkPacket> attempt() {
        SessionState session = context.session();
        Settings variables = session.settings();
        long lastInsertId = session.lastInsertId();
        try {
            return Optional.of(context.answer()
                    .allOrNothing(
                            context.services().exchange().maxBytes(),
                            () -> context.transactions().searching(searched, statement)));
        } catch (RowMayHaveMoved moved) {
            session.setSettings(variables);
            session.setLastInsertId(lastInsertId);
            return Optional.empty();
        }
    }
}
