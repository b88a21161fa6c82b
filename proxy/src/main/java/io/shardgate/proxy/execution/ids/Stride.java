package io.shardgate.proxy.execution.ids;

import io.shardgate.proxy.cluster.jdbc.ServerFacts;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import java.math.BigInteger;

/** The ids that a session's auto_increment_increment and auto_increment_offset allow. */
record Stride(long step, long offset) {
    static final Stride ONE = new Stride(1, 1);

    /** InnoDB's increment and offset for a table that has not yet generated an id. */
    static final Stride UNSET = new Stride(1, 0);

    static Stride of(SessionState session, ServerFacts server) {
        Settings settings = session.settings();
        long step =
                settings.plain("auto_increment_increment").map(Long::parseLong).orElse(server.autoIncrementIncrement());
        long offset =
                settings.plain("auto_increment_offset").map(Long::parseLong).orElse(server.autoIncrementOffset());
        if (offset > step) {
            // MySQL's manual says that such an offset is ignored, but the ids that it generates then follow no rule.
            throw ErrorCode.UNSUPPORTED.error("an auto_increment_offset above auto_increment_increment");
        }
        return step == 1 ? ONE : new Stride(step, offset);
    }

    /** The first id, given the lowest that is free. */
    BigInteger first(BigInteger free) {
        return step == 1
                ? free
                : free.add(BigInteger.valueOf(offset).subtract(free).mod(BigInteger.valueOf(step)));
    }

    /** Whether InnoDB's overflow check would set its counter to the largest id, rather than this many steps on. */
    boolean nearsTop(BigInteger id, long steps, BigInteger largest) {
        return id.add(BigInteger.valueOf(steps * step + offset)).compareTo(largest) >= 0;
    }

    BigInteger plus(BigInteger id, long steps) {
        return id.add(BigInteger.valueOf(steps * step));
    }
}
