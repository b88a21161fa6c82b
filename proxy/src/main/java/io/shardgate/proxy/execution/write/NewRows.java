package io.shardgate.proxy.execution.write;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.support.Lists;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Assigns ids to the rows of a plain INSERT's working copy, and writes them. One instance serves all attempts. */
final class NewRows {
    private final WriteContext write;
    private final WritePlan.OnWorkingCopies plan;

    /** Set for a retry that finds out which row fails, as that decides how many ids MySQL would have used up. */
    private boolean oneByOne;

    NewRows(WriteContext write, WritePlan.OnWorkingCopies plan) {
        this.write = write;
        this.plan = plan;
    }

    Numbering write(WorkingCopy copy) {
        RowImages rows = copy.read();
        WriteTarget target = copy.table().target();
        RowFormat format = copy.format();
        Numbering numbering = new Numbering(write.context(), target, plan.bulk());
        RowWriter writer = new RowWriter(write, copy.table(), format, numbering);
        if (target.id() == null || rows.count() == 0) {
            rows.inBatches(batch -> add(writer, batch));
            return numbering;
        }
        boolean few = rows.count() <= RowFault.MAX_ROWS_SEARCHED;
        List<@Nullable BigInteger> given = new ArrayList<>();
        rows.forEach(row -> {
            numbering.expect(format.id(row));
            if (few) {
                given.add(format.id(row));
            }
        });
        numbering.reserve();
        boolean singly = few && (oneByOne || rows.count() == 1);
        int written = 0;
        try {
            if (singly) {
                rows.rewind();
                for (RowImage row = rows.next(); row != null; row = rows.next()) {
                    add(writer, List.of(format.withId(row, numbering.next(format.id(row)))));
                    written++;
                }
            } else {
                rows.inBatches(batch ->
                        add(writer, Lists.map(batch, row -> format.withId(row, numbering.next(format.id(row))))));
            }
        } catch (WriteContext.Yielded yielded) {
            numbering.giveBack();
            throw yielded;
        } catch (SqlError error) {
            RowFault fault = RowFault.of(error).filter(any -> few).orElseThrow(() -> error);
            // No retry with triggers, whose side effects may survive a rollback.
            if (!singly && write.mayRetry() && !target.schema().hasTriggers() && numbering.dependsOnFailure(given, 0)) {
                oneByOne = true;
                numbering.giveBack();
                throw new WriteContext.Yielded(() -> {});
            }
            numbering.settle(numbering.freeAfterFailure(given, singly ? written : given.size() - 1, fault));
            throw error;
        }
        numbering.settle();
        return numbering;
    }

    private static void add(RowWriter writer, List<RowImage> rows) {
        writer.add(Lists.map(rows, row -> new Difference.Pair(null, row)));
    }
}
