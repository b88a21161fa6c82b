package io.shardgate.proxy.mysql.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.shardgate.proxy.mysql.net.ConnectionLost;
import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.Greeting;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.ReplyParser;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.proxy.mysql.protocol.StatementDescription;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a shard, with one owner and one request at a time. A virtual thread calls {@link #send} and {@link
 * #read}; its own event loop calls {@link #relay}. MySQL's errors are {@link ServerError}s, and a lost connection is
 * {@link ShardUnavailable}.
 */
public final class BackendConnection {
    public static final int LEAST_WAIT_TIMEOUT_SECONDS = 5;

    static final String UNEXPECTED_FILE_REQUEST = "it asked for a local file that the statement didn't offer";

    /** Errors after which the server disconnects: shutdown, aborted, network errors, killed, idle timeout. */
    private static final Set<Integer> FATAL_ERRORS = Set.of(1053, 1152, 1154, 1156, 1158, 1159, 1160, 1161, 3169, 4031);

    private static final Set<Integer> READ_ONLY_ERRORS = Set.of(1290, 1836);

    /** COM_RESET_CONNECTION restores the server's default character set, not the handshake's, so it is set again. */
    private static final String AFTER_RESET =
            "SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci, autocommit = 1, wait_timeout = ";

    /** Live proxies ping, so this wait_timeout only frees a dead proxy's locks. It outlasts a long pause. */
    private static final String FIRST_WAIT_TIMEOUT =
            "CAST(LEAST(GREATEST(@@global.wait_timeout, " + LEAST_WAIT_TIMEOUT_SECONDS + "), 300) AS UNSIGNED)";

    private final String shard;
    private final PacketChannel channel;
    private final Greeting greeting;
    private final boolean foundRows;
    private final StatementCache statements;
    private final ReplyParser parser = new ReplyParser();
    private final Relay relay;
    private final ReadAhead readAhead;
    private final Pipeline pipeline;

    // Set by {@link #setUp}, before any other thread sees the connection.
    private @Nullable Census census;
    private @Nullable Liveness liveness;

    private volatile @Nullable String closedBecause;
    private @Nullable SqlError sendFailure;
    private @Nullable Object attachment;

    // The pool's bookkeeping, guarded by the pool's lock.
    final long openedAtNanos = System.nanoTime();
    long idleSinceNanos;
    boolean lent = true;

    BackendConnection(
            String shard, PacketChannel channel, Greeting greeting, boolean foundRows, int statementCacheSize) {
        this.shard = shard;
        this.channel = channel;
        this.greeting = greeting;
        this.foundRows = foundRows;
        this.statements = new StatementCache(channel, statementCacheSize);
        this.relay = new Relay(this, channel, parser);
        this.readAhead = new ReadAhead(this, channel);
        this.pipeline = new Pipeline(channel, this::close);
        channel.filterWith(pipeline::passes);
        channel.whenClosed(relay::lose);
        channel.whenClosed(reason -> readAhead.giveUp());
    }

    /** Undoes whatever the server's init_connect has done, and learns which server this is. */
    void setUp(String database, Duration silenceTimeout) {
        reset();
        sendCommand(Command.encode(Command.INIT_DB, database.getBytes(UTF_8)));
        read();
        send(Request.text(Census.QUERY));
        ((Reply.Rows) read()).forEach(false, cells -> census = Census.parse(Row.ascii(cells[0])));
        liveness = new Liveness(
                channel, pipeline, this::close, silenceTimeout, Duration.ofSeconds(census().waitTimeout()));
        liveness.start();
    }

    /** The server's identity and connection counts at the time of login. */
    Census census() {
        return requireNonNull(census);
    }

    Liveness liveness() {
        return requireNonNull(liveness);
    }

    public ServerThread serverThread() {
        return new ServerThread(census().run(), threadId());
    }

    public String shard() {
        return shard;
    }

    /** The id that KILL takes. */
    public long threadId() {
        return Integer.toUnsignedLong(greeting.connectionId());
    }

    public EventLoop eventLoop() {
        return channel.eventLoop();
    }

    /** What the owner last attached, such as session settings. Null on a new or reset connection. */
    public <T> @Nullable T attachment(Class<T> type) {
        return type.cast(attachment);
    }

    public void attach(@Nullable Object attachment) {
        this.attachment = attachment;
    }

    /** Sends without waiting, except to prepare an uncached statement. {@link #read} throws any failure. */
    public void send(Request request) {
        requireIdle();
        try {
            List<Parameter> parameters = request.parameters();
            if (parameters != null && statements.find(request.sql(), parameters) == null) {
                describe(request.sql());
            }
            start(request);
        } catch (SqlError e) {
            sendFailure = e;
        }
    }

    /** Blocks for the next result of the request sent. */
    public Reply read() {
        return read(null);
    }

    /** Sends a request, discards any rows, and returns the OK packet that ends its last result. */
    public OkPacket execute(Request request) {
        send(request);
        OkPacket last;
        do {
            last = read().drain();
        } while (last.hasMoreResults());
        return last;
    }

    /** Runs LOAD DATA LOCAL, sending {@code chunks} as the file until it gives null. No other call sends a file. */
    public Reply loadLocal(Request request, Supplier<byte @Nullable []> chunks) {
        send(request);
        return read(chunks);
    }

    /** Prepares the statement afresh, and keeps it for later requests. */
    public StatementDescription describe(byte[] sql) {
        requireIdle();
        pipeline.expectDescription();
        try {
            return StatementPreparer.prepare(this, sql, statements);
        } finally {
            pipeline.expectNothing();
        }
    }

    /** Keys the statement cache by these settings, as MySQL fixes sql_mode and character set when it prepares. */
    public void prepareUnder(Object settings) {
        statements.setContext(settings);
    }

    /** Call before sending a prepared statement whose temporary tables were recreated since it last ran. */
    public void expectNewTables(byte[] sql, List<Parameter> parameters) {
        statements.expectNewTables(sql, parameters);
    }

    /** Resets the connection: rolls back, and drops settings, variables, temporary tables and locks. */
    public void reset() {
        requireIdle();
        statements.clear();
        attachment = null;
        sendCommand(new byte[] {Command.RESET_CONNECTION});
        read();
        execute(Request.text(
                AFTER_RESET + (census == null ? FIRST_WAIT_TIMEOUT : Integer.toString(census.waitTimeout()))));
    }

    /** Closes the connection if a blocking read is still waiting this long from now. Null or release clears it. */
    public void setDeadline(@Nullable Duration fromNow) {
        channel.setDeadline(fromNow);
    }

    /** False if the request needs a prepare first, which only the blocking calls do. */
    public boolean canRelay(Request request) {
        List<Parameter> parameters = request.parameters();
        return parameters == null || statements.find(request.sql(), parameters) != null;
    }

    /** On this connection's event loop: sends a request that {@link #canRelay}, and passes the reply on as it comes. */
    public void relay(Request request, RelayListener listener) {
        requireIdle();
        start(request);
        relay.start(listener);
    }

    /**
     * Buffers the reply on the event loop after {@link #send}. Calls back with true if the whole reply has arrived
     * without warnings or errors; otherwise {@link #read} may still block.
     */
    public void readAhead(int mostBytes, Consumer<Boolean> then) {
        if (parser.isDone() || sendFailure != null) {
            then.accept(false);
        } else {
            readAhead.start(mostBytes, then);
        }
    }

    /** Ends any {@link #readAhead}, whose callback then gets false. */
    public void stopReadingAhead() {
        readAhead.giveUp();
    }

    /** Stops reading a relayed reply until {@link #resumeReading}, for backpressure. Call on the event loop. */
    public void pauseReading() {
        channel.setPaused(true);
    }

    public void resumeReading() {
        channel.setPaused(false);
    }

    /** Whether the last request's reply has been read to its end. */
    public boolean isIdle() {
        return parser.isDone() && sendFailure == null;
    }

    /** Shows each row that arrives from now on to the observer, whoever reads it. */
    public void observeRows(@Nullable Consumer<byte[]> observer) {
        parser.observeRows(observer);
    }

    /** According to the server status in the last OK packet. */
    public boolean isInTransaction() {
        return (lastOk().status() & ServerStatus.IN_TRANSACTION) != 0;
    }

    /** According to the server status in the last OK packet. */
    public boolean isAutocommit() {
        return (lastOk().status() & ServerStatus.AUTOCOMMIT) != 0;
    }

    public boolean isOpen() {
        return channel.isOpen();
    }

    /** Closes the socket from any thread, which fails a read or relay in progress. The owner must still release it. */
    public void close() {
        channel.close();
    }

    /** As {@link #close()}, with a reason for the error that the owner gets. */
    public void close(String reason) {
        closedBecause = reason;
        close();
    }

    boolean foundRows() {
        return foundRows;
    }

    /** An unsolicited packet rules out reuse: it is the error that MySQL sends before it disconnects. */
    boolean isReusable() {
        return isOpen() && isIdle() && !channel.hasUnreadPackets() && !isInTransaction();
    }

    void whenClosed(Runnable action) {
        channel.whenClosed(reason -> action.run());
    }

    /** Closes the connection, with COM_QUIT where possible so that the server doesn't count an aborted client. */
    void retire() {
        boolean sendsQuit = isReusable();
        eventLoop().execute(() -> {
            if (sendsQuit) {
                transmit(new byte[] {Command.QUIT});
            }
            close();
        });
    }

    OkPacket lastOk() {
        return parser.ok();
    }

    byte @Nullable [] readRow() {
        if (!parser.isInRows()) {
            throw new IllegalStateException("the rows have already ended with an error");
        }
        byte[] payload = receive();
        return switch (parser.accept(payload)) {
            case ROW -> payload;
            case ERROR -> throw failure(payload);
            default -> null;
        };
    }

    /** Decodes an ERR packet. A fatal error becomes a lost connection, as the statement may still have taken effect. */
    SqlError failure(byte[] payload) {
        ServerError error = new ServerError(namingReadOnlyShard(ErrPacket.decode(payload)), shard);
        if (error.is(ErrorCode.PACKET_TOO_LARGE)) {
            close();
        }
        return FATAL_ERRORS.contains(error.code()) ? lose(error.getMessage()) : error;
    }

    /** Adds the shard's name to a read-only error, because MySQL's message says only "the server". */
    private ErrPacket namingReadOnlyShard(ErrPacket error) {
        String message = new String(error.message(), ISO_8859_1);
        return READ_ONLY_ERRORS.contains(error.code()) && message.contains("read-only")
                ? new ErrPacket(
                        error.code(), error.sqlState(), (message + " (shard " + shard + ")").getBytes(ISO_8859_1))
                : error;
    }

    ShardUnavailable lose(@Nullable String reason) {
        close();
        String given = closedBecause;
        return new ShardUnavailable(shard, given != null ? given : reason);
    }

    private Reply read(@Nullable Supplier<byte @Nullable []> localFile) {
        SqlError failure = sendFailure;
        if (failure != null) {
            sendFailure = null;
            throw failure;
        }
        if (parser.isDone() || parser.isInRows()) {
            throw new IllegalStateException("no result is due from shard " + shard);
        }
        while (true) {
            byte[] payload = receive();
            switch (parser.accept(payload)) {
                case OK -> {
                    return new Reply.Ok(parser.ok());
                }
                case COLUMNS -> {
                    return new Reply.Rows(this, parser.columns());
                }
                case ERROR -> throw failure(payload);
                case LOCAL_INFILE -> sendFile(localFile);
                default -> {}
            }
        }
    }

    private void sendFile(@Nullable Supplier<byte @Nullable []> chunks) {
        // Any reply, even an empty or partial file, would let LOAD DATA succeed. Only disconnecting fails it.
        if (chunks == null) {
            throw lose(UNEXPECTED_FILE_REQUEST);
        }
        try {
            for (byte[] chunk = chunks.get(); chunk != null; chunk = chunks.get()) {
                if (chunk.length > 0) {
                    channel.write(chunk);
                }
            }
            channel.writeAndFlush(new byte[0]);
        } catch (ConnectionLost e) {
            throw lose(e.getMessage());
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private byte[] encode(Request request) {
        List<Parameter> parameters = request.parameters();
        if (parameters == null) {
            return Command.encode(Command.QUERY, request.sql());
        }
        StatementCache.Statement statement = statements.find(request.sql(), parameters);
        if (statement == null) {
            throw ErrorCode.WRONG_ARGUMENTS.error("mysqld_stmt_execute");
        }
        return statement.bind(parameters);
    }

    private void requireIdle() {
        if (isOpen() && !isIdle()) {
            throw new IllegalStateException("the last reply of shard " + shard + " is still unread");
        }
    }

    private void start(Request request) {
        if (request.ahead().isEmpty()) {
            sendCommand(encode(request));
            return;
        }
        parser.expectReply();
        try {
            pipeline.write(ComQuery.carrying(request));
            channel.flush();
        } catch (ConnectionLost e) {
            throw lose(e.getMessage());
        }
    }

    private void sendCommand(byte[] payload) {
        parser.expectReply();
        try {
            pipeline.write(payload);
            channel.flush();
        } catch (ConnectionLost e) {
            throw lose(e.getMessage());
        }
    }

    void transmit(byte[] payload) {
        try {
            channel.writeCommand(payload);
            channel.flush();
        } catch (ConnectionLost e) {
            throw lose(e.getMessage());
        }
    }

    byte[] receive() {
        try {
            byte[] early = readAhead.poll();
            return early != null ? early : channel.read();
        } catch (ConnectionLost | SqlError e) {
            throw lose(e.getMessage());
        }
    }
}
