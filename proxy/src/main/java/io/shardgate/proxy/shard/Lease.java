package io.shardgate.proxy.shard;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.backend.BackendConnection;
import io.shardgate.proxy.backend.RelayListener;
import io.shardgate.proxy.backend.Reply;
import io.shardgate.proxy.backend.Request;
import io.shardgate.proxy.backend.ServerShare;
import io.shardgate.proxy.backend.ShardPool;
import io.shardgate.proxy.backend.ShardUnavailable;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.protocol.Parameter;
import io.shardgate.proxy.protocol.Row;
import io.shardgate.proxy.protocol.ServerError;
import io.shardgate.proxy.protocol.StatementDescription;
import io.shardgate.proxy.state.Diagnostics;
import io.shardgate.proxy.state.Settings;
import io.shardgate.proxy.state.Warning;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pooled connection while a session holds it, with the {@link WaitingStatements} for its next request. */
public final class Lease {
    private final Shard shard;
    private final BackendConnection connection;
    private final ShardPool pool;
    private final ClientNames names;
    private final Server server;

    /** Those that the next statement is to run under. */
    private Settings settings;
    /** What the connection will have once the waiting statements have run. */
    private Settings queued;

    private final WaitingStatements waiting = new WaitingStatements();

    private @Nullable SqlError failure;
    private Reply.@Nullable Rows streaming;

    private final List<String> cleanup = new ArrayList<>(0);
    private TransactionEvidence evidence = new TransactionEvidence();
    private boolean pinned;
    private boolean needsReset;

    // Under this object's lock, as other threads stop a session's work.
    private boolean released;
    private boolean condemned;

    Lease(Shard shard, BackendConnection connection, Pools.Shared source) {
        this.shard = shard;
        this.connection = connection;
        this.pool = source.pool();
        this.names = source.names();
        this.server = source.server();
        this.settings = Objects.requireNonNullElse(connection.attachment(Settings.class), Settings.FRESH);
        this.queued = settings;
    }

    public Shard shard() {
        return shard;
    }

    Server server() {
        return server;
    }

    /** Whether it counts against the same server's limit. */
    boolean shares(ServerShare share) {
        return pool.share().equals(share);
    }

    public BackendConnection connection() {
        return connection;
    }

    public ClientNames names() {
        return names;
    }

    public Settings settings() {
        return settings;
    }

    /** Makes later requests run under these settings. */
    public Lease use(Settings wanted) {
        settings = wanted;
        return this;
    }

    /** Notes settings that a statement has just changed on the connection. */
    public void changed(Settings actual) {
        settings = actual;
        queued = actual;
        connection.attach(actual);
    }

    /** Put off until a statement needs it, as settings often change again first. */
    private void queueSettings() {
        if (!queued.equals(settings)) {
            waiting.add(queued.clientCharset().encode(queued.changeTo(settings)));
            queued = settings;
        }
    }

    /** Queues a statement that returns no rows. If it fails, the connection's state is unknown, so it is closed. */
    public void before(String sql) {
        queueSettings();
        waiting.add(encode(sql));
    }

    /**
     * Queues cleanup, such as DROP TEMPORARY TABLE IF EXISTS. However the statement ends, it runs before the
     * connection does anything else, or the connection is closed.
     */
    public void atStatementEnd(String sql) {
        cleanup.add(sql);
    }

    /** As {@link #before}, but the statement runs even if the connection is released first. */
    public void owe(String sql) {
        before(sql);
        waiting.markOwed();
    }

    /** Starts a fresh record of what the replies say, for a transaction that is about to begin. */
    public TransactionEvidence watchTransaction() {
        evidence = new TransactionEvidence();
        return evidence;
    }

    /** For a statement whose replies won't tell whether it has written. */
    public void assumeWrite() {
        evidence.assumeWrite();
    }

    /** Keeps it with its session between statements. What the session leaves on it is reset when it is released. */
    public void pin() {
        pinned = true;
        needsReset = true;
    }

    public void unpin() {
        pinned = false;
    }

    public boolean isPinned() {
        return pinned;
    }

    public boolean isBusy() {
        return connection.isOpen() && !connection.isIdle();
    }

    /** Puts the cleanup ahead of the next request. */
    void statementEnded() {
        cleanup.forEach(this::owe);
        cleanup.clear();
        evidence.statementEnded();
    }

    /** As {@link #statementEnded}, but runs the cleanup now, so that temporary tables don't wait on disk. */
    void cleanUpAfterStatement() {
        boolean cleansNow = !cleanup.isEmpty() && !isSpoilt() && !isBusy();
        statementEnded();
        if (!cleansNow) {
            return;
        }
        try {
            flush();
        } catch (SqlError e) {
            // The statement has its answer. The connection is closed, which the next one will report.
            connection.close();
        }
    }

    /** Our own SQL, in the character set that the connection expects by then. */
    public byte[] encode(String sql) {
        return settings.clientCharset().encode(sql);
    }

    /** Doesn't wait for the answer, and leaves any failure for {@link #read} to throw. */
    public void send(Request request) {
        try {
            List<Parameter> parameters = request.parameters();
            if (parameters != null) {
                flush();
                connection.prepareUnder(settings.atPrepare());
                if (!cleanup.isEmpty()) {
                    connection.expectNewTables(request.sql(), parameters);
                }
            }
            connection.send(withWaiting(request));
        } catch (SqlError e) {
            failure = e;
        }
    }

    public void send(String sql) {
        send(new Request(encode(sql), null));
    }

    /** One request, which stops at its first error. Each reply but the last says that more follow. */
    public void send(List<String> statements) {
        send(Request.inTurn(statements.stream().map(this::encode).toList()));
    }

    public Reply read() {
        SqlError early = failure;
        if (early != null) {
            failure = null;
            throw early;
        }
        try {
            for (; waiting.awaitReply(); waiting.answered()) {
                evidence.answered(connection.read().drain());
            }
            Reply reply = connection.read();
            if (reply instanceof Reply.Ok(OkPacket ok)) {
                evidence.answered(ok);
            }
            streaming = reply instanceof Reply.Rows rows ? rows : null;
            if (streaming != null) {
                streaming.onError(this::failed);
            }
            return reply;
        } catch (ServerError e) {
            throw failed(e);
        }
    }

    public Reply.Rows readRows() {
        return (Reply.Rows) read();
    }

    public OkPacket execute(String sql) {
        send(sql);
        return read().drain();
    }

    /** A small result of our own, as text cells. */
    public List<byte[] @Nullable []> query(String sql) {
        send(sql);
        List<byte[] @Nullable []> cells = new ArrayList<>();
        readRows().forEach(false, cells::add);
        return cells;
    }

    public StatementDescription describe(byte[] sql) {
        flush();
        waiting.passedOver();
        connection.prepareUnder(settings.atPrepare());
        try {
            return connection.describe(sql);
        } catch (ServerError e) {
            throw failed(e);
        }
    }

    /** The conditions of the statement that ended with this packet. */
    public Diagnostics diagnostics(OkPacket end) {
        if (end.warnings() == 0) {
            return Diagnostics.NONE;
        }
        List<Warning> warnings = new ArrayList<>();
        for (byte[] @Nullable [] row : query("SHOW WARNINGS LIMIT 65535")) {
            int code = Integer.parseInt(Row.ascii(row[1]));
            warnings.add(new Warning(Row.ascii(row[0]), code, names.message(code, requireNonNull(row[2]))));
        }
        return new Diagnostics(warnings, end.warnings());
    }

    public boolean hasWaiting() {
        return !waiting.isEmpty() || !queued.equals(settings);
    }

    /** As {@link #send}, for the waiting statements alone. There must be some. */
    public void sendWaiting() {
        connection.send(takeWaiting());
    }

    /** Runs the waiting statements now. */
    public void flush() {
        if (hasWaiting()) {
            sendWaiting();
            read();
        }
    }

    /** Whether {@link #relay} can send the request without blocking. */
    public boolean canRelay(Request request) {
        if (request.parameters() != null) {
            connection.prepareUnder(settings.atPrepare());
        }
        return connection.canRelay(request);
    }

    /**
     * On the connection's event loop. The listener passes each OK to {@link #skipsReply} and errors to {@link #failed}.
     * Nothing can travel with a prepared statement, so the waiting ones go first, and may fail on their own.
     */
    public void relay(Request request, RelayListener listener, Consumer<SqlError> onEarlyFailure) {
        if (request.parameters() != null && hasWaiting()) {
            relayWaiting(early -> {
                if (early == null) {
                    relay(request, listener, onEarlyFailure);
                } else {
                    onEarlyFailure.accept(early);
                }
            });
            return;
        }
        try {
            connection.relay(withWaiting(request), listener);
        } catch (ShardUnavailable lost) {
            onEarlyFailure.accept(lost);
        }
    }

    /** On the connection's event loop: runs the waiting statements, and passes on their failure or null. */
    public void relayWaiting(Consumer<@Nullable SqlError> then) {
        try {
            connection.relay(takeWaiting(), new Acknowledgement(this, then));
        } catch (ShardUnavailable lost) {
            then.accept(lost);
        }
    }

    /** Whether this OK answered a waiting statement. */
    public boolean skipsReply(OkPacket ok) {
        evidence.answered(ok);
        boolean skips = waiting.awaitReply();
        if (skips) {
            waiting.answered();
        }
        return skips;
    }

    /** The error as the client should see it. */
    public ServerError failed(ServerError error) {
        evidence.failed(error);
        if (waiting.failed()) {
            connection.close();
        }
        return names.error(error);
    }

    /** Reads and discards whatever is still to come, so that the connection can take another request. */
    public void settle() {
        try {
            if (streaming != null && !connection.isIdle()) {
                streaming.drain();
            }
            while (connection.isOpen() && !connection.isIdle()) {
                read().drain();
            }
        } catch (SqlError superseded) {
            // The statement has already failed for another reason.
            evidence.failed(superseded);
        }
        failure = null;
    }

    /**
     * From any thread, ahead of a KILL: makes sure that no other session ever gets the connection. False if it is too
     * late for that, or if it is closed, when its id may already be another's.
     */
    synchronized boolean condemn() {
        condemned |= !released;
        return !released && connection.isOpen();
    }

    /** Whether it is closed, or a KILL may be on its way. */
    synchronized boolean isSpoilt() {
        return condemned || !connection.isOpen();
    }

    /**
     * Never blocks. What is owed runs in the background, and other waiting statements are dropped. The pool closes a
     * connection that is mid-reply or in a transaction.
     */
    public void release() {
        synchronized (this) {
            released = true;
            if (condemned) {
                connection.close();
            }
        }
        settings = queued;
        statementEnded();
        boolean ready = connection.isOpen() && connection.isIdle();
        if (ready && needsReset) {
            Thread.startVirtualThread(this::resetAndGiveBack);
        } else if (ready && waiting.areOwed()) {
            connection.eventLoop().execute(() -> relayWaiting(outcome -> pool.release(connection)));
        } else {
            pool.release(connection);
        }
    }

    private void resetAndGiveBack() {
        try {
            flush();
            connection.reset();
        } catch (SqlError e) {
            connection.close();
        } finally {
            pool.release(connection);
        }
    }

    private Request withWaiting(Request request) {
        aboutToSend(request.first());
        return waiting.aheadOf(request);
    }

    private Request takeWaiting() {
        aboutToSend(new byte[0]);
        return waiting.alone();
    }

    private void aboutToSend(byte[] sql) {
        streaming = null;
        evidence.sent(sql);
        queueSettings();
        if (hasWaiting()) {
            connection.attach(settings);
        }
    }
}
