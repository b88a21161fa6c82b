package io.shardgate.proxy.execution.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.ids.ExplicitIds;
import io.shardgate.proxy.execution.ids.IdLimits;
import io.shardgate.proxy.execution.ids.IdRange;
import io.shardgate.proxy.execution.ids.Intervals;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.WriteTarget;
import java.math.BigInteger;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Assigns ids to one statement's rows, and leaves the table's counter where InnoDB would. Callers first declare every
 * row with {@link #expect}, then {@link #reserve} the ids, and finally {@link #settle} to give back the unused ones.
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

    /** @param bulk whether MySQL would not know the number of rows in advance, as for INSERT .. SELECT */
    Numbering(StatementContext context, WriteTarget target, boolean bulk) {
        this.context = context;
        this.target = target;
        this.bulk = bulk;
    }

    /** For a statement that generates no id. */
    Numbering(StatementContext context, WriteTarget target) {
        this(context, target, false);
    }

    /** Whether a table's ids come from the proxy's AUTO_INCREMENT counter, rather than from MySQL or a sequence. */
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

    /** Forgets the expected explicit ids, so that only those of rows that get {@link #written} raise the counter. */
    void expectNothing() {
        unnoted = null;
    }

    boolean generatesAny() {
        return generating > 0;
    }

    /** Whether the statement uses up exactly the reserved ids, whichever of its rows are inserted. */
    boolean isPlain() {
        return !bulk && generating == rows && !requireNonNull(range).nearsTop(target.stored());
    }

    /** Reserves all the ids that the expected rows can use, and returns the table's counter before the statement. */
    BigInteger reserve() {
        IdRange taken = context.ids().reserve(target.stored(), generating, unnoted, context.session());
        reserved(taken);
        return taken.start().min(IdLimits.of(target.stored()));
    }

    /** Never blocks: as {@link #reserve}, or false with nothing done. */
    boolean tryReserve() {
        IdRange taken = context.ids().tryReserve(target.stored(), generating, unnoted, context.session());
        if (taken != null) {
            reserved(taken);
        }
        return taken != null;
    }

    private void reserved(IdRange taken) {
        // MySQL would generate the largest id again and fail on the duplicate, but this key is not probed.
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
        // An explicit id doesn't advance a sequence, as the ids beyond the reserved range belong to others.
        if (isCounted(target)) {
            numbers.pass(given);
        }
        return given;
    }

    void explicit(BigInteger id) {
        unnoted = ExplicitIds.with(unnoted, id);
    }

    /** Notes the id of a row that has just been written, whether explicit or generated. */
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
            context.ids().reserve(target.stored(), 0, unnoted, context.session());
        }
        unnoted = null;
    }

    /** An explicit id inside the reserved range counts as generated, and {@link #mayCollide} is then true. */
    boolean isGenerated(BigInteger id) {
        return generating > 0 && range != null && range.contains(id);
    }

    /** Call after the write. Whether another statement may have used one of the generated ids. */
    boolean mayCollide() {
        return requireNonNull(range).mayCollide();
    }

    /** Gives back the ids that remain after the rows numbered by {@link #next}. */
    void settle() {
        if (intervals != null) {
            settle(intervals.free().max(highestWritten.add(BigInteger.ONE)));
        }
    }

    /** Gives back the ids that remain after a working copy has numbered the rows, given the copy's counter. */
    void settleAsCopy(BigInteger counter) {
        settle(requireNonNull(range).freeAt(target.stored(), counter).max(highestWritten.add(BigInteger.ONE)));
    }

    /** Gives back all the ids, after an attempt that was rolled back and that MySQL would not have made. */
    void giveBack() {
        settle(BigInteger.ZERO);
    }

    /** Gives back the ids from {@code free} on. */
    void settle(BigInteger free) {
        if (range != null) {
            range.settle(free);
        }
    }

    /** Whether the counter after a failure depends on which row fails, from this row on. */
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
     * Sets LAST_INSERT_ID() and the reply's insert id to the first generated id. If none was generated, the reply has
     * the value of LAST_INSERT_ID(expr), or else the last row's id.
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
}
