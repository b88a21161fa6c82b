package io.shardgate.proxy.ids;

import io.shardgate.proxy.control.ServerFacts;
import io.shardgate.proxy.state.SessionState;
import io.shardgate.proxy.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import java.math.BigInteger;

/** How many ids a statement wants, and the session's auto_increment_increment and auto_increment_offset. */
record Demand(long count, long step, long offset) {
    static Demand of(int count, SessionState session, ServerFacts server) {
        Settings settings = session.settings();
        long step =
                settings.plain("auto_increment_increment").map(Long::parseLong).orElse(server.autoIncrementIncrement());
        long offset =
                settings.plain("auto_increment_offset").map(Long::parseLong).orElse(server.autoIncrementOffset());
        if (offset > step) {
            // MySQL's manual says that it is ignored, but the ids then follow no rule.
            throw ErrorCode.UNSUPPORTED.error("an auto_increment_offset above auto_increment_increment");
        }
        return new Demand(count, step, offset);
    }

    /** The first id, given the lowest that is free. */
    BigInteger first(BigInteger free) {
        return free.add(BigInteger.valueOf(offset).subtract(free).mod(BigInteger.valueOf(step)));
    }

    /** One past the last id. */
    BigInteger end(BigInteger free) {
        return first(free).add(BigInteger.valueOf((count - 1) * step + 1));
    }
}
