package io.shardgate.proxy.ids;

import java.math.BigInteger;
import java.util.function.BooleanSupplier;

/** The ids of one statement, evenly spaced. */
public final class IdRange {
    private final BigInteger first;
    private final long step;
    private final BooleanSupplier mayCollide;

    IdRange(BigInteger first, long step, BooleanSupplier mayCollide) {
        this.first = first;
        this.step = step;
        this.mayCollide = mayCollide;
    }

    public BigInteger get(int index) {
        return first.add(BigInteger.valueOf(step * index));
    }

    /**
     * Whether a client may have given one of these ids to another row, unseen by that row's own probe. To be asked
     * after the rows are written and before they are committed. May block.
     */
    public boolean mayCollide() {
        return mayCollide.getAsBoolean();
    }
}
