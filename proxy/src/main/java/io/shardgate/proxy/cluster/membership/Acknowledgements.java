package io.shardgate.proxy.cluster.membership;

import io.shardgate.proxy.cluster.home.Home;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Waits until every other member has acknowledged a version or a hold, or is fenced. */
record Acknowledgements(Home home, Fencer fencer) {
    static final Duration CHECK_INTERVAL = Duration.ofMillis(50);

    long raiseVersion(Incarnation self) {
        // The version's row may be locked by a member that froze while it was publishing.
        try (Incarnation.Urgency unused = self.urgency();
                Connection connection = home.connect()) {
            return new MemberTable(connection, home.cluster()).raiseVersion();
        } catch (SQLException e) {
            throw homeError(Jdbc.reason(e));
        }
    }

    void awaitVersion(Incarnation self, long version, Wait wait) {
        if (version > 0) {
            awaitOthers(
                    self,
                    wait,
                    view -> view.version() >= version,
                    member -> member.report().version() >= version);
        }
    }

    void awaitOthers(Incarnation self, Wait wait, Predicate<View> published, Predicate<Member> done) {
        try (Incarnation.Urgency unused = self.urgency()) {
            await(self, wait, self::nextPoll, () -> {
                requireHome(self, FailureDetector.LEASE);
                View view = self.view();
                if (!published.test(view)) {
                    return "the home does not answer";
                }
                return view.except(self.id).stream()
                        .filter(member -> !done.test(member) && !fencer.presumeFenced(member, wait.shards()))
                        .map(member -> reasonToWaitFor(member, wait))
                        .findFirst()
                        .orElse(null);
            });
        }
    }

    /** Throws rather than wait for an operator, as the caller may be holding up other clients. */
    private String reasonToWaitFor(Member member, Wait wait) {
        fencer.impasse(member, wait.shards()).ifPresent(reason -> {
            throw ErrorCode.FENCE_BLOCKED.error(reason);
        });
        return fencer.obstacle(member).orElse("proxy " + member + " has not answered");
    }

    /** Waits until {@code obstacle} gives null, asking again whenever the future from {@code change} completes. */
    void await(
            Incarnation self, Wait wait, Supplier<CompletableFuture<?>> change, Supplier<@Nullable String> obstacle) {
        long deadline = System.nanoTime() + wait.limit().toNanos();
        while (true) {
            CompletableFuture<?> next = change.get();
            String reason = obstacle.get();
            if (self.hasEnded()) {
                throw ErrorCode.PROXY_FENCED.error();
            }
            if (reason == null) {
                return;
            }
            wait.check().run();
            if (System.nanoTime() - deadline > 0) {
                throw ErrorCode.CLUSTER_TIMEOUT.error(reason);
            }
            next.thenApply(done -> true)
                    .completeOnTimeout(false, CHECK_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
    }

    void requireHome(Incarnation self, Duration patience) {
        Incarnation.Outage outage = self.outage();
        if (outage != null && System.nanoTime() - outage.sinceNanos() >= patience.toNanos()) {
            throw homeError(outage.reason());
        }
    }

    private SqlError homeError(String reason) {
        return ErrorCode.HOME_UNAVAILABLE.error(home.primary().address(), reason);
    }
}
