package io.shardgate.proxy.session.connections;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.client.Request;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Statements without rows, such as SET and BEGIN, that are sent in front of the next request to save a round trip.
 * Their replies come first, and if one fails, the request doesn't run.
 */
final class QueuedStatements {
    private @Nullable List<byte[]> statements;
    private boolean required;

    private int repliesToSkip;
    /** Whether the request in flight consists only of queued statements. */
    private boolean travelAlone;

    void add(byte[] sql) {
        if (statements == null) {
            statements = new ArrayList<>();
        }
        statements.add(sql);
    }

    boolean isEmpty() {
        return statements == null;
    }

    /** Marks the queued statements as needing to run even if no request follows. */
    void markRequired() {
        required = true;
    }

    boolean areRequired() {
        return required;
    }

    /** Empties the queue into the front of the request. */
    Request aheadOf(Request request) {
        travelAlone = false;
        if (statements == null) {
            return request;
        }
        List<byte[]> ahead = take();
        repliesToSkip = ahead.size();
        ahead.addAll(request.ahead());
        return new Request(request.sql(), null, ahead);
    }

    /** Empties the queue, which must not be empty, into a request of its own. Only the last reply isn't skipped. */
    Request alone() {
        Request request = Request.inTurn(take());
        repliesToSkip = request.ahead().size();
        travelAlone = true;
        return request;
    }

    private List<byte[]> take() {
        List<byte[]> taken = requireNonNull(statements);
        statements = null;
        required = false;
        return taken;
    }

    /** Notes that a prepare is being sent, so that its error isn't blamed on a queued statement. */
    void bypassed() {
        travelAlone = false;
    }

    /** Whether the next reply belongs to a queued statement. */
    boolean awaitReply() {
        return repliesToSkip > 0;
    }

    void answered() {
        repliesToSkip--;
    }

    /** Called on an error, which ends the request. Returns whether a queued statement caused the error. */
    boolean failed() {
        boolean own = repliesToSkip > 0 || travelAlone;
        repliesToSkip = 0;
        return own;
    }
}
