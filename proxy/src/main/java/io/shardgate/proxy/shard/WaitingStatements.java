package io.shardgate.proxy.shard;

import io.shardgate.proxy.backend.Request;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Statements that only prepare the ground, such as SET and BEGIN. They travel with the next request as one
 * multi-statement, which stops at its first error, and their replies come before the request's own.
 */
final class WaitingStatements {
    private @Nullable ByteArrayOutputStream text;
    private int count;
    private boolean owed;

    private int repliesToSkip;
    /** Whether the request in flight has nothing but these statements. */
    private boolean travelAlone;

    void add(byte[] sql) {
        if (text == null) {
            text = new ByteArrayOutputStream();
        }
        text.writeBytes(sql);
        text.write(';');
        count++;
    }

    boolean isEmpty() {
        return text == null;
    }

    /** Those that wait now must run even if no request follows. */
    void markOwed() {
        owed = true;
    }

    boolean areOwed() {
        return owed;
    }

    /** Takes the statements, and puts them ahead of the request. */
    Request aheadOf(Request request) {
        travelAlone = false;
        ByteArrayOutputStream statements = text;
        if (statements == null) {
            return request;
        }
        statements.writeBytes(request.sql());
        repliesToSkip = count;
        text = null;
        count = 0;
        owed = false;
        return new Request(statements.toByteArray(), null);
    }

    /** Takes the statements as a request of their own, which the last one's reply answers. There must be some. */
    Request alone() {
        byte[] sql = aheadOf(Request.text("")).sql();
        repliesToSkip--;
        travelAlone = true;
        return new Request(Arrays.copyOf(sql, sql.length - 1), null);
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
