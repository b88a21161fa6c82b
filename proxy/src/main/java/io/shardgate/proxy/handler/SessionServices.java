package io.shardgate.proxy.handler;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Rights;
import io.shardgate.proxy.execution.Services;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.transaction.TransactionManager;
import java.util.function.Function;
import java.util.function.Supplier;

/** Applies reloads to one session: the user's rights change at once, and all else between transactions. */
final class SessionServices {
    private final Supplier<Services> source;
    private final Function<Config, Rights> rightsUnder;
    private final SessionState session;
    private final TransactionManager transactions;
    private Services generation;
    private Services.Access access;

    SessionServices(
            Supplier<Services> source,
            Services first,
            Function<Config, Rights> rightsUnder,
            SessionState session,
            TransactionManager transactions) {
        this.rightsUnder = rightsUnder;
        this.source = source;
        this.session = session;
        this.transactions = transactions;
        generation = first;
        access = first.access(rightsUnder.apply(first.config()));
    }

    /** The services of the running statement. */
    Services current() {
        return generation;
    }

    Services.Access access() {
        return access;
    }

    /** Never blocks. A statement that began now would be refused, so it should first {@link #awaitRejoin}. */
    boolean isRejoining() {
        return generation.control().membership().isRejoining() && !transactions.isOpen();
    }

    /** Comes before a statement takes its services and catalog, which a rejoin may replace. */
    void awaitRejoin() {
        if (isRejoining()) {
            generation.control().membership().awaitRejoin();
        }
    }

    /** Never blocks. */
    @SuppressWarnings("ReferenceEquality") // A reload always makes a new instance.
    Services forNextStatement() {
        Services latest = source.get();
        if (latest != generation) {
            Rights rights = rightsUnder.apply(latest.config());
            if (!transactions.isOpen()) {
                generation = latest;
                transactions.moveTo(latest.transactionServices());
                session.configure(latest.config().exchange().joins());
            }
            access = generation.access(rights);
        }
        return generation;
    }
}
