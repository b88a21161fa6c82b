package io.shardgate.proxy.write;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.ids.IdRange;
import io.shardgate.proxy.ids.Ids;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WriteTarget;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives ids to one statement's rows as InnoDB does: a run for all of them, and a new one after a higher explicit id.
 */
final class Numbering {
    private final Execution execution;
    private final WriteTarget target;
    private final List<Run> runs = new ArrayList<>();
    private int rowsLeft;
    private int used;
    private boolean overtaken;
    private @Nullable BigInteger lowestExplicit;
    private @Nullable BigInteger highestExplicit;
    private @Nullable BigInteger last;

    private record Run(IdRange range, int size) {
        boolean contains(BigInteger id) {
            return range.get(0).compareTo(id) <= 0 && id.compareTo(range.get(size - 1)) <= 0;
        }
    }

    Numbering(Execution execution, WriteTarget target, long rowCount) {
        this.execution = execution;
        this.target = target;
        this.rowsLeft = Math.toIntExact(rowCount);
    }

    boolean generates(@Nullable BigInteger given) {
        return given == null
                || (given.signum() == 0 && !execution.session().sqlMode().contains("NO_AUTO_VALUE_ON_ZERO"));
    }

    /** The id of the next row. */
    BigInteger next(@Nullable BigInteger given) {
        BigInteger id;
        if (given == null || generates(given)) {
            if (runs.isEmpty() || overtaken) {
                reserve();
            }
            id = runs.getLast().range().get(used++);
        } else {
            id = given;
            explicit(id);
            overtaken |= !runs.isEmpty() && id.compareTo(runs.getLast().range().get(used)) >= 0;
        }
        rowsLeft -= runs.isEmpty() ? 0 : 1;
        last = id;
        return id;
    }

    /** Never blocks: as {@link #next} and {@link #noteExplicit} for a statement's only row, or null with nothing done. */
    @Nullable
    BigInteger tryOnly(@Nullable BigInteger given) {
        Ids ids = execution.services().ids();
        if (given != null && !generates(given)) {
            last = ids.tryNoteExplicit(target.stored(), given) ? given : null;
            return last;
        }
        IdRange range = ids.tryReserveOne(target.stored(), execution.session());
        if (range == null) {
            return null;
        }
        runs.add(new Run(range, 1));
        return next(given);
    }

    /** Reserves ids for all rows that are left, above every explicit one so far, and returns the first. */
    BigInteger reserve() {
        noteExplicit();
        runs.add(new Run(execution.services().ids().reserve(target.stored(), rowsLeft, execution.session()), rowsLeft));
        used = 0;
        overtaken = false;
        return runs.getLast().range().get(0);
    }

    void explicit(BigInteger id) {
        lowestExplicit = lowestExplicit == null ? id : lowestExplicit.min(id);
        highestExplicit = highestExplicit == null ? id : highestExplicit.max(id);
    }

    /** Raises the table's counter past the explicit ids so far. */
    void noteExplicit() {
        if (lowestExplicit != null && highestExplicit != null) {
            execution.services().ids().noteExplicit(target.stored(), lowestExplicit, highestExplicit);
            lowestExplicit = null;
            highestExplicit = null;
        }
    }

    boolean isGenerated(BigInteger id) {
        return runs.stream().anyMatch(run -> run.contains(id));
    }

    /** Asked after the write: whether someone may have given one of the generated ids to another row. */
    boolean mayCollide() {
        return runs.stream().anyMatch(run -> run.range().mayCollide());
    }

    /**
     * Tells client and session the first generated id. Without one, the reply has what LAST_INSERT_ID(expr) set, or the
     * last row's.
     */
    OkPacket report(OkPacket end, Effects effects) {
        if (runs.isEmpty()) {
            return last == null || effects.setsInsertId() ? end : end.withLastInsertId(last.longValue());
        }
        long first = runs.getFirst().range().get(0).longValue();
        execution.session().setLastInsertId(first);
        return end.withLastInsertId(first);
    }
}
