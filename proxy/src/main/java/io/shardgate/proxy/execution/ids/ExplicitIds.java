package io.shardgate.proxy.execution.ids;

import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** The bounds of the ids that a client has given. Those below 1 are never generated, and so don't count. */
public record ExplicitIds(BigInteger lowest, BigInteger highest) {
    public static @Nullable ExplicitIds with(@Nullable ExplicitIds earlier, BigInteger id) {
        if (id.signum() <= 0) {
            return earlier;
        }
        return earlier == null
                ? new ExplicitIds(id, id)
                : new ExplicitIds(earlier.lowest.min(id), earlier.highest.max(id));
    }
}
