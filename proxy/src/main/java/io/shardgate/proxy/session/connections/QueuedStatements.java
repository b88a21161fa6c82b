package io.shardgate.proxy.session.connections;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.client.Request;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Statements that return no rows, such as SET and BEGIN. They travel ahead of the next request, which stops at its
 * first error, and their replies come before the request's own.
 */
final class QueuedStatements {
    private @Nullable List<byte[]> statements;
    private boolean required;

    private int repliesToSkip;
    /** Whether the request in flight has nothing but these statements. */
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

    /** Those that wait now must run even if no request follows. */
    void markRequired() {
        required = true;
    }

    boolean areRequired() {
        return required;
    }

    /** Takes the statements, and puts them ahead of the request. */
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

    /** Takes the statements as a request of their own, which the last one's reply answers. There must be some. */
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

    /** Notes that a command goes out that can carry none of them. */
    void passedOver() {
        travelAlone = false;
    }

    /** Whether the next reply answers one of them. */
    boolean awaitReply() {
        return repliesToSkip > 0;
    }

    void answered() {
        repliesToSkip--;
    }

    /** After an error, which no further reply follows: whether it was one of these that failed. */
    boolean failed() {
        boolean own = repliesToSkip > 0 || travelAlone;
        repliesToSkip = 0;
        return own;
    }
}
