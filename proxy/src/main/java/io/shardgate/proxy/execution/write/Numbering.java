package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.ids.ExplicitIds;
import io.shardgate.proxy.execution.ids.IdLimits;
import io.shardgate.proxy.execution.ids.IdRange;
import io.shardgate.proxy.execution.ids.Ids;
import io.shardgate.proxy.execution.ids.Intervals;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WriteTarget;
import java.math.BigInteger;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives ids to one statement's rows, and leaves the table's counter where InnoDB would. Every row is first
 * {@linkplain #expect expected}, then the ids are {@linkplain #reserve reserved}, and in the end they are settled.
 */
final class Numbering {
    private final StatementContext context;
    private final WriteTarget target;
    private final boolean bulk;
    private long rows;
    private long generating;
    private @Nullable ExplicitIds unnoted;
    private @Nullable IdRange range;
    private @Nullable Intervals intervals;
    private @Nullable BigInteger firstGenerated;
    private @Nullable BigInteger last;
    private BigInteger highestWritten = BigInteger.ZERO;

    /** @param bulk whether MySQL couldn't count the rows beforehand */
    Numbering(StatementContext context, WriteTarget target, boolean bulk) {
        this.context = context;
        this.target = target;
        this.bulk = bulk;
    }

    /** For a statement that generates no id. */
    Numbering(StatementContext context, WriteTarget target) {
        this(context, target, false);
    }

    /** Whether a table's ids come from a counter of ours, rather than from MySQL or a sequence. */
    static boolean isCounted(WriteTarget target) {
        return target.id() != null && target.stored().table().autoIncrement() == null;
    }

    boolean generates(@Nullable BigInteger given) {
        return given == null
                || (given.signum() == 0 && !context.session().sqlMode().contains("NO_AUTO_VALUE_ON_ZERO"));
    }

    void expect(@Nullable BigInteger given) {
        rows++;
        if (given == null || generates(given)) {
            generating++;
        } else {
            explicit(given);
        }
    }

    /** Explicit ids then count only once their rows are {@link #written}. */
    void expectNothing() {
        unnoted = null;
    }

    boolean generatesAny() {
        return generating > 0;
    }

    /** Whether the statement uses just the ids that it has reserved, whichever of its rows are kept. */
    boolean isPlain() {
        return !bulk && generating == rows && !requireNonNull(range).nearsTop(target.stored());
    }

    /** Takes all the ids that the expected rows can use, and returns the table's counter as the statement finds it. */
    BigInteger reserve() {
        IdRange taken = ids().reserve(target.stored(), generating, unnoted, context.session());
        reserved(taken);
        return taken.start().min(IdLimits.of(target.stored()));
    }

    /** Never blocks: as {@link #reserve}, or false with nothing done. */
    boolean tryReserve() {
        IdRange taken = ids().tryReserve(target.stored(), generating, unnoted, context.session());
        if (taken != null) {
            reserved(taken);
        }
        return taken != null;
    }

    private void reserved(IdRange taken) {
        // The largest id is handed out again, and no probe would then find the row that has it.
        if (generating > 0 && taken.start().compareTo(IdLimits.of(target.stored())) > 0 && isVouchedFor()) {
            throw IdLimits.exhausted(target.stored(), taken.start());
        }
        range = taken;
        intervals = taken.intervals(target.stored(), bulk ? 0 : rows);
        unnoted = null;
    }

    private boolean isVouchedFor() {
        return target.uniqueKeys().stream()
                .anyMatch(key ->
                        key.guard() == WriteTarget.Guard.APPLICATION && key.holdsWhole(requireNonNull(target.id())));
    }

    /** The id of the next row. */
    BigInteger next(@Nullable BigInteger given) {
        Intervals numbers = requireNonNull(intervals);
        BigInteger id;
        try {
            id = number(numbers, given);
        } catch (SqlError outOfIds) {
            settle(numbers.free());
            throw outOfIds;
        }
        firstGenerated = firstGenerated == null && generates(given) ? id : firstGenerated;
        last = id;
        return id;
    }

    private BigInteger number(Intervals numbers, @Nullable BigInteger given) {
        if (given == null || generates(given)) {
            return numbers.generate();
        }
        // A sequence goes on where it was, as what lies beyond the range is not this statement's.
        if (isCounted(target)) {
            numbers.pass(given);
        }
        return given;
    }

    void explicit(BigInteger id) {
        unnoted = ExplicitIds.with(unnoted, id);
    }

    /** For an id that a row has just been given, by the client or by us. */
    void written(BigInteger id) {
        highestWritten = highestWritten.max(id);
        if (!isGenerated(id)) {
            explicit(id);
        }
    }

    /** Raises the table's counter past the explicit ids so far. */
    void noteExplicit() {
        if (unnoted != null && range != null) {
            range.noteWritten(unnoted);
        } else if (unnoted != null) {
            ids().reserve(target.stored(), 0, unnoted, context.session());
        }
        unnoted = null;
    }

    /** If explicit ids lie among the generated ones, they count too, and all then {@link #mayCollide}. */
    boolean isGenerated(BigInteger id) {
        return generating > 0 && range != null && range.contains(id);
    }

    /** Asked after the write: whether someone may have given one of the generated ids to another row. */
    boolean mayCollide() {
        return requireNonNull(range).mayCollide();
    }

    /** After the rows that {@link #next} numbered. */
    void settle() {
        if (intervals != null) {
            settle(intervals.free().max(highestWritten.add(BigInteger.ONE)));
        }
    }

    /** After a working copy has numbered the rows, and its own counter has got this far. */
    void settleAsCopy(BigInteger counter) {
        settle(requireNonNull(range).freeAt(target.stored(), counter).max(highestWritten.add(BigInteger.ONE)));
    }

    /** For a try that has left no row, and that MySQL wouldn't have made. */
    void giveBack() {
        settle(BigInteger.ZERO);
    }

    /** For a statement that has left no row with an id from {@code free} on. */
    void settle(BigInteger free) {
        if (range != null) {
            range.settle(free);
        }
    }

    /** Whether the counter of a statement that fails depends on where it does, from this row on. */
    boolean dependsOnFailure(List<@Nullable BigInteger> given, int row) {
        return isCounted(target)
                && !freeAfterFailure(given, row, RowFault.BEFORE_NUMBERING)
                        .equals(freeAfterFailure(given, given.size() - 1, RowFault.AFTER_NUMBERING));
    }

    /** The lowest id that stays free when the statement fails at this row, of those with the {@code given} ids. */
    BigInteger freeAfterFailure(List<@Nullable BigInteger> given, int failed, RowFault fault) {
        Intervals numbers = requireNonNull(range).intervals(target.stored(), bulk ? 0 : rows);
        try {
            for (int row = 0; row < failed; row++) {
                number(numbers, given.get(row));
            }
            if (fault == RowFault.AFTER_NUMBERING && generates(given.get(failed))) {
                numbers.generate();
            }
        } catch (SqlError outOfIds) {
            return numbers.free();
        }
        return numbers.free();
    }

    /**
     * Tells client and session the first generated id. Without one, the reply has what LAST_INSERT_ID(expr) set, or the
     * last row's.
     */
    OkPacket report(OkPacket end, Effects effects) {
        if (firstGenerated == null) {
            return last == null || effects.has(Effects.Trait.SETS_INSERT_ID)
                    ? end
                    : end.withLastInsertId(last.longValue());
        }
        context.session().setLastInsertId(firstGenerated.longValue());
        return end.withLastInsertId(firstGenerated.longValue());
    }

    private Ids ids() {
        return context.services().ids();
    }
}
