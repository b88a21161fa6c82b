package io.shardgate.proxy.session.connections;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.mysql.client.BackendConnection;
import io.shardgate.proxy.mysql.client.RelayListener;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.client.ServerShare;
import io.shardgate.proxy.mysql.client.ShardPool;
import io.shardgate.proxy.mysql.client.ShardUnavailable;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.proxy.session.state.Diagnostics;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.proxy.session.state.Warning;
import io.shardgate.routing.error.SqlError;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pooled connection while a session holds it, with the {@link QueuedStatements} for its next request. */
public final class ShardConnection {
    private final Shard shard;
    private final BackendConnection backend;
    private final ShardPool pool;
    private final ClientNames names;
    private final Server server;

    /** Those that the next statement is to run under. */
    private Settings settings;
    /** What the connection will have once the queued statements have run. */
    private Settings queuedSettings;

    private final QueuedStatements queuedStatements = new QueuedStatements();

    private @Nullable SqlError failure;
    private Reply.@Nullable Rows streaming;

    private final List<String> cleanup = new ArrayList<>(0);
    private WriteDetector writeDetector = new WriteDetector();
    private boolean reserved;
    private boolean needsReset;

    // Under this object's lock, as other threads stop a session's work.
    private boolean released;
    private boolean killed;

    ShardConnection(Shard shard, BackendConnection backend, Pools.Shared source) {
        this.shard = shard;
        this.backend = backend;
        this.pool = source.pool();
        this.names = source.names();
        this.server = source.server();
        this.settings = Objects.requireNonNullElse(backend.attachment(Settings.class), Settings.FRESH);
        this.queuedSettings = settings;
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

    public BackendConnection backend() {
        return backend;
    }

    public ClientNames names() {
        return names;
    }

    public Settings settings() {
        return settings;
    }

    /** Makes later requests run under these settings. */
    public ShardConnection use(Settings wanted) {
        settings = wanted;
        return this;
    }

    /** Notes settings that a statement has just changed on the connection. */
    public void changed(Settings actual) {
        settings = actual;
        queuedSettings = actual;
        backend.attach(actual);
    }

    /** Put off until a statement needs it, as settings often change again first. */
    private void queueSettings() {
        if (!queuedSettings.equals(settings)) {
            queuedStatements.add(queuedSettings.clientCharset().encode(queuedSettings.changeTo(settings)));
            queuedSettings = settings;
        }
    }

    /** Queues a statement that returns no rows. If it fails, the connection's state is unknown, so it is closed. */
    public void enqueue(String sql) {
        queueSettings();
        queuedStatements.add(encode(sql));
    }

    /**
     * Queues cleanup, such as DROP TEMPORARY TABLE IF EXISTS. However the statement ends, it runs before the
     * connection does anything else, or the connection is closed.
     */
    public void atStatementEnd(String sql) {
        cleanup.add(sql);
    }

    /** As {@link #enqueue}, but the statement runs even if the connection is released first. */
    public void enqueueRequired(String sql) {
        enqueue(sql);
        queuedStatements.markRequired();
    }

    /** Starts a fresh record of what the replies say, for a transaction that is about to begin. */
    public WriteDetector watchTransaction() {
        writeDetector = new WriteDetector();
        return writeDetector;
    }

    /** For a statement whose replies won't tell whether it has written. */
    public void assumeWrite() {
        writeDetector.assumeWrite();
    }

    /** Keeps it with its session between statements. What the session leaves on it is reset when it is released. */
    public void reserve() {
        reserved = true;
        needsReset = true;
    }

    public void unreserve() {
        reserved = false;
    }

    public boolean isReserved() {
        return reserved;
    }

    public boolean isBusy() {
        return backend.isOpen() && !backend.isIdle();
    }

    /** Puts the cleanup ahead of the next request. */
    void statementEnded() {
        cleanup.forEach(this::enqueueRequired);
        cleanup.clear();
        writeDetector.statementEnded();
    }

    /** As {@link #statementEnded}, but runs the cleanup now, so that temporary tables don't wait on disk. */
    void cleanUpAfterStatement() {
        boolean cleansNow = !cleanup.isEmpty() && !isUnusable() && !isBusy();
        statementEnded();
        if (!cleansNow) {
            return;
        }
        try {
            flush();
        } catch (SqlError e) {
            // The statement has its answer. The connection is closed, which the next one will report.
            backend.close();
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
                backend.prepareUnder(settings.atPrepare());
                if (!cleanup.isEmpty()) {
                    backend.expectNewTables(request.sql(), parameters);
                }
            }
            backend.send(withQueued(request));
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
            for (; queuedStatements.awaitReply(); queuedStatements.answered()) {
                writeDetector.answered(backend.read().drain());
            }
            Reply reply = backend.read();
            if (reply instanceof Reply.Ok(OkPacket ok)) {
                writeDetector.answered(ok);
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
        queuedStatements.passedOver();
        backend.prepareUnder(settings.atPrepare());
        try {
            return backend.describe(sql);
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

    public boolean hasQueued() {
        return !queuedStatements.isEmpty() || !queuedSettings.equals(settings);
    }

    /** As {@link #send}, for the queued statements alone. There must be some. */
    public void sendQueued() {
        backend.send(takeQueued());
    }

    /** Runs the queued statements now. */
    public void flush() {
        if (hasQueued()) {
            sendQueued();
            read();
        }
    }

    /** Whether {@link #relay} can send the request without blocking. */
    public boolean canRelay(Request request) {
        if (request.parameters() != null) {
            backend.prepareUnder(settings.atPrepare());
        }
        return backend.canRelay(request);
    }

    /**
     * On the connection's event loop. The listener passes each OK to {@link #skipsReply} and errors to {@link #failed}.
     * Nothing can travel with a prepared statement, so the waiting ones go first, and may fail on their own.
     */
    public void relay(Request request, RelayListener listener, Consumer<SqlError> onEarlyFailure) {
        if (request.parameters() != null && hasQueued()) {
            relayQueued(early -> {
                if (early == null) {
                    relay(request, listener, onEarlyFailure);
                } else {
                    onEarlyFailure.accept(early);
                }
            });
            return;
        }
        try {
            backend.relay(withQueued(request), listener);
        } catch (ShardUnavailable lost) {
            onEarlyFailure.accept(lost);
        }
    }

    /** On the connection's event loop: runs the queued statements, and passes on their failure or null. */
    public void relayQueued(Consumer<@Nullable SqlError> then) {
        try {
            backend.relay(takeQueued(), new Acknowledgement(this, then));
        } catch (ShardUnavailable lost) {
            then.accept(lost);
        }
    }

    /** Whether this OK answered a queued statement. */
    public boolean skipsReply(OkPacket ok) {
        writeDetector.answered(ok);
        boolean skips = queuedStatements.awaitReply();
        if (skips) {
            queuedStatements.answered();
        }
        return skips;
    }

    /** The error as the client should see it. */
    public ServerError failed(ServerError error) {
        writeDetector.failed(error);
        if (queuedStatements.failed()) {
            backend.close();
        }
        return names.error(error);
    }

    /** Reads and discards whatever is still to come, so that the connection can take another request. */
    public void settle() {
        try {
            if (streaming != null && !backend.isIdle()) {
                streaming.drain();
            }
            while (backend.isOpen() && !backend.isIdle()) {
                read().drain();
            }
        } catch (SqlError superseded) {
            // The statement has already failed for another reason.
            writeDetector.failed(superseded);
        }
        failure = null;
    }

    /**
     * From any thread, ahead of a KILL: makes sure that no other session ever gets the connection. False if it is too
     * late for that, or if it is closed, when its id may already be another's.
     */
    synchronized boolean markKilled() {
        killed |= !released;
        return !released && backend.isOpen();
    }

    /** Whether it is closed, or a KILL may be on its way. */
    synchronized boolean isUnusable() {
        return killed || !backend.isOpen();
    }

    /**
     * Never blocks. The required statements run in the background, and other queued statements are dropped. The pool closes a
     * connection that is mid-reply or in a transaction.
     */
    public void release() {
        synchronized (this) {
            released = true;
            if (killed) {
                backend.close();
            }
        }
        settings = queuedSettings;
        statementEnded();
        boolean ready = backend.isOpen() && backend.isIdle();
        if (ready && needsReset) {
            Thread.startVirtualThread(this::resetAndGiveBack);
        } else if (ready && queuedStatements.areRequired()) {
            backend.eventLoop().execute(() -> relayQueued(outcome -> pool.release(backend)));
        } else {
            pool.release(backend);
        }
    }

    private void resetAndGiveBack() {
        try {
            flush();
            backend.reset();
        } catch (SqlError e) {
            backend.close();
        } finally {
            pool.release(backend);
        }
    }

    private Request withQueued(Request request) {
        aboutToSend(request.first());
        return queuedStatements.aheadOf(request);
    }

    private Request takeQueued() {
        aboutToSend(new byte[0]);
        return queuedStatements.alone();
    }

    private void aboutToSend(byte[] sql) {
        streaming = null;
        writeDetector.sent(sql);
        queueSettings();
        if (hasQueued()) {
            backend.attach(settings);
        }
    }
}
