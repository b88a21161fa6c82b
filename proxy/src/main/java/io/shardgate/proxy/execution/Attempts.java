package io.shardgate.proxy.execution;

import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.transaction.Restart;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;

/**
 * The one place where a statement starts again. It does so only if no row has been sent, no write of the failed attempt
 * remains in a transaction, and the bound of the {@link Restart.Reason} allows.
 */
public final class Attempts {
    private Attempts() {}

    /**
     * Handles each {@link Restart} that fits in {@code scope}, and leaves the others to an enclosing call.
     *
     * @param attempt is given the number of restarts so far
     */
    public static <T> T run(StatementContext context, Restart.Scope scope, IntFunction<T> attempt) {
        SessionState session = context.session();
        Settings settings = session.settings();
        long lastInsertId = session.lastInsertId();
        Diagnostics diagnostics = context.answer().diagnostics();
        long writes = context.transactions().statement().keptWrites();
        List<Restart.Reason> reasons = List.of();
        long firstNanos = 0;
        while (true) {
            try {
                return attempt.apply(reasons.size());
            } catch (Restart restart) {
                Restart.Reason reason = restart.reason();
                if (!reason.fitsIn(scope)) {
                    throw restart;
                }
                if (reasons.isEmpty()) {
                    reasons = new ArrayList<>();
                    firstNanos = System.nanoTime();
                }
                reasons.add(reason);
                Duration spent = Duration.ofNanos(System.nanoTime() - firstNanos);
                if (context.answer().hasRows()
                        || !context.transactions().statement().isUndoneSince(writes)
                        || !reason.allows(Collections.frequency(reasons, reason), spent)) {
                    throw restart.error();
                }
                session.setSettings(settings);
                session.setLastInsertId(lastInsertId);
                context.answer().resetDiagnostics(diagnostics);
                context.restarted(restart);
            }
        }
    }
}
