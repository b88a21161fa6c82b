package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** QUERY_TIMEOUT_MS: stops a statement on all its shards, as KILL QUERY does. */
final class Deadline {
    /** A statement that holds no connection yet can't be stopped, so the interrupt is repeated. */
    private static final long RETRY_MILLIS = 50;

    private final Activity activity;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private volatile boolean passed;

    private Deadline(Activity activity) {
        this.activity = activity;
    }

    static OkPacket run(StatementContext context, Activity activity, Supplier<OkPacket> statement) {
        long millis = context.directives().timeoutMillis();
        return millis == 0 ? statement.get() : new Deadline(activity).run(millis, statement, context);
    }

    private OkPacket run(long millis, Supplier<OkPacket> statement, StatementContext context) {
        CompletableFuture<Void> watch = CompletableFuture.runAsync(() -> watch(millis), Thread::startVirtualThread);
        try {
            OkPacket end = statement.get();
            // An interrupted SLEEP or BENCHMARK returns without an error. A finished write stands, however late.
            if (passed && Planning.routed(context).effects().access() != Effects.Access.WRITE) {
                throw ErrorCode.QUERY_TIMEOUT.error(millis);
            }
            return end;
        } catch (SqlError e) {
            throw passed && e.is(ErrorCode.QUERY_INTERRUPTED) ? ErrorCode.QUERY_TIMEOUT.error(millis) : e;
        } finally {
            ended.complete(true);
            // Otherwise a KILL that is still in flight could hit the session's next statement.
            watch.join();
        }
    }

    private void watch(long millis) {
        for (long wait = millis;
                !ended.copy()
                        .completeOnTimeout(false, wait, TimeUnit.MILLISECONDS)
                        .join();
                wait = RETRY_MILLIS) {
            passed = true;
            activity.interrupt();
        }
    }
}
