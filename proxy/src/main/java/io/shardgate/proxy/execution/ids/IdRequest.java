package io.shardgate.proxy.execution.ids;

import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** How many ids a statement may generate, and the bounds of the explicit ids in its rows. */
record IdRequest(long count, Stride stride, @Nullable ExplicitIds explicit) {
    /** One past the last id that the statement can use, given the lowest that is free. */
    BigInteger end(BigInteger free) {
        BigInteger above = explicit == null ? free : free.max(explicit.highest().add(BigInteger.ONE));
        return count == 0 ? above : stride.plus(stride.first(above), count - 1).add(BigInteger.ONE);
    }
}
