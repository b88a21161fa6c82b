package io.shardgate.proxy.mysql.server;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.net.ConnectionLost;
import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.net.PacketConsumer;
import io.shardgate.proxy.mysql.net.Redacted;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.LoginRequest;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import java.util.function.Supplier;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client, from login to disconnect. Commands run one at a time; pipelined commands wait in the channel. */
final class ClientConnection implements PacketConsumer, InlineCommand, ConnectionControl {
    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);

    private final PacketChannel channel;
    private final Login login;
    private final FrontendSettings settings;
    private final Runnable onEnd;
    private final Runnable takeNextCommand;
    private final IdleTimer idleTimer;
    private volatile boolean closing;

    /** Null until login. Written by the running command, and read by the event loop when the client disconnects. */
    private volatile @Nullable User user;

    // This flag and the next two are used on the event loop only.
    private boolean running;
    private boolean disconnected;
    private boolean draining;

    private record User(
            LoginRequest request, ClientSession session, ResultWriter writer, StatementCommands statements) {}

    /** {@code onEnd} runs once the socket and the session have both closed. */
    ClientConnection(PacketChannel channel, Login login, FrontendSettings settings, Runnable onEnd) {
        this.channel = channel;
        this.login = login;
        this.settings = settings;
        this.onEnd = onEnd;
        this.idleTimer = new IdleTimer(channel.eventLoop(), () -> refuse(ErrorCode.IDLE_TOO_LONG.error()));
        this.takeNextCommand = () -> {
            if (channel.isOpen()) {
                channel.consumeWith(this);
            }
        };
    }

    /** Starts the handshake. Call on the event loop, before anything has been read. */
    void start() {
        running = true;
        channel.holdAfterNextPacket();
        channel.limitPausesWithinPackets(settings.writeTimeout());
        channel.whenClosed(reason -> onDisconnect());
        continueBlocking(() -> logIn(() -> login.greet(this)));
    }

    @Override
    public void close() {
        channel.close();
    }

    /** Disconnects the client as soon as it has no command or transaction in progress. Call from any thread. */
    void drain() {
        channel.eventLoop().execute(() -> {
            draining = true;
            if (!running && !isInTransaction()) {
                channel.closeWhenSent();
            }
        });
    }

    private boolean isInTransaction() {
        User current = user;
        return current != null && (current.session().statusFlags() & ServerStatus.IN_TRANSACTION) != 0;
    }

    @Override
    public @Nullable SSLSession tlsSession() {
        return channel.tlsSession();
    }

    @Override
    public void closeAfterCommand() {
        closing = true;
    }

    @Override
    public void packet(byte[] payload) {
        User current = requireNonNull(user);
        channel.consumeWith(null);
        if (!channel.isCommand(payload)) {
            refuse(ErrorCode.PACKETS_OUT_OF_ORDER.error());
            return;
        }
        running = true;
        idleTimer.busy();
        int command = payload.length == 0 ? -1 : payload[0] & 0xFF;
        current.writer().begin(command == Command.STATEMENT_EXECUTE);
        try {
            dispatch(command, payload, current);
        } catch (RuntimeException | StackOverflowError e) {
            report(e);
            finish();
        }
    }

    @Override
    public void refused(SqlError reason) {
        channel.consumeWith(null);
        refuse(reason);
    }

    private void dispatch(int command, byte[] payload, User current) {
        ClientSession session = current.session();
        ResultWriter writer = current.writer();
        StatementCommands statements = current.statements();
        PayloadReader arguments = new PayloadReader(payload).skip(Math.min(1, payload.length));
        switch (command) {
            case Command.QUERY -> {
                if (!session.tryQueryInline(payload, 1, payload.length, writer, this)) {
                    continueBlocking(() -> session.query(payload, 1, payload.length, writer));
                }
            }
            case Command.STATEMENT_PREPARE -> statements.prepare(arguments.rest());
            case Command.STATEMENT_EXECUTE -> statements.execute(arguments);
            case Command.STATEMENT_FETCH -> statements.fetch(arguments);
            case Command.STATEMENT_SEND_LONG_DATA -> statements.sendLongData(arguments);
            case Command.STATEMENT_RESET -> statements.reset(arguments);
            case Command.STATEMENT_CLOSE -> statements.close(arguments);
            case Command.PING -> {
                writer.ok();
                finish();
            }
            case Command.STATISTICS -> {
                writer.answerWith(session.statistics().getBytes(US_ASCII));
                finish();
            }
            case Command.QUIT -> {
                running = false;
                channel.close();
            }
            case Command.INIT_DB ->
                continueBlocking(() -> {
                    if (!arguments.hasMore()) {
                        throw ErrorCode.NO_DATABASE_SELECTED.error();
                    }
                    session.useDatabase(session.clientCharset().decode(arguments.rest()));
                    writer.ok();
                });
            case Command.RESET_CONNECTION ->
                continueBlocking(() -> {
                    statements.closeAll();
                    session.reset();
                    writer.ok();
                });
            case Command.CHANGE_USER ->
                continueBlocking(() -> logIn(() -> {
                    closeSession();
                    return login.changeUser(current.request().decodeChangeUser(payload), this);
                }));
            case Command.SET_OPTION -> continueBlocking(() -> setOption(arguments.int2(), current));
            case Command.FIELD_LIST -> continueBlocking(() -> listFields(arguments, current));
            default -> throw ErrorCode.UNKNOWN_COMMAND.error();
        }
    }

    private static void setOption(int option, User current) {
        if (option > 1) {
            throw ErrorCode.UNKNOWN_COMMAND.error();
        }
        current.session().setMultiStatements(option == 0);
        current.writer().end(0);
    }

    private static void listFields(PayloadReader arguments, User current) {
        MysqlCharset charset = current.session().clientCharset();
        String table = charset.decode(arguments.terminated());
        for (ColumnDefinition column : current.session().fieldList(table, charset.decode(arguments.terminated()))) {
            current.writer().row(column.encodeForFieldList());
        }
        current.writer().end(0);
    }

    private void logIn(Supplier<Login.Accepted> handshake) {
        Login.Accepted accepted = handshake.get();
        ResultWriter writer =
                new ResultWriter(channel, accepted.session(), accepted.request(), settings.writeTimeout());
        user = new User(
                accepted.request(),
                accepted.session(),
                writer,
                new StatementCommands(accepted.session(), writer, this, settings));
        writer.ok();
    }

    @Override
    public boolean flush() {
        channel.flush();
        return channel.isWritable();
    }

    @Override
    public void whenWritable(Runnable action) {
        channel.whenWritable(action);
    }

    @Override
    public void continueBlocking(Runnable rest) {
        Thread.startVirtualThread(() -> {
            try {
                rest.run();
            } catch (RuntimeException | Error e) {
                report(e);
            } finally {
                channel.eventLoop().execute(this::finish);
            }
        });
    }

    @Override
    public void finish() {
        if (!running) {
            throw new IllegalStateException("no command is running");
        }
        running = false;
        channel.releaseTaken();
        if (disconnected) {
            end();
            return;
        }
        User current = user;
        if (channel.isOpen() && current != null && !current.writer().isAnswered()) {
            LOG.error("A command ended without an answer");
            channel.close();
        }
        if (closing || (draining && !isInTransaction())) {
            channel.closeWhenSent();
        }
        if (channel.isOpen() && current != null) {
            idleTimer.idle(current.session().idleLimitSeconds());
        }
        if (channel.isOpen()) {
            channel.flushAndShrink();
            // Backpressure: a client that sends commands without reading the replies must not fill the heap.
            channel.whenWritable(takeNextCommand);
        }
    }

    private void report(Throwable failure) {
        if (failure instanceof ConnectionLost) {
            channel.close();
            return;
        }
        User current = user;
        boolean tooLate = current != null && current.writer().isAnswered();
        if (tooLate || !(failure instanceof SqlError)) {
            LOG.error("A command failed unexpectedly", new Redacted(failure));
        }
        SqlError error = failure instanceof SqlError known
                ? known
                : ErrorCode.INTERNAL.error(failure.getClass().getName());
        try {
            if (tooLate) {
                // A complete reply has already been written, and disconnecting is the only way to retract it.
                channel.close();
            } else if (current == null) {
                refuse(error);
            } else {
                current.writer().error(error);
            }
        } catch (ConnectionLost | SqlError undeliverable) {
            channel.close();
        }
    }

    private void refuse(SqlError error) {
        channel.writeAndFlush(ErrPacket.of(error, MysqlCharset.UTF8MB4).encode());
        channel.close();
    }

    private void onDisconnect() {
        disconnected = true;
        idleTimer.cancel();
        User current = user;
        if (!running) {
            channel.consumeWith(null);
            end();
        } else if (current != null) {
            current.session().clientVanished();
        }
    }

    private void end() {
        Thread.startVirtualThread(() -> {
            try {
                closeSession();
            } catch (RuntimeException e) {
                LOG.error("Closing a session failed", new Redacted(e));
            } finally {
                onEnd.run();
            }
        });
    }

    private void closeSession() {
        User leaving = user;
        user = null;
        if (leaving != null) {
            try {
                leaving.statements().closeAll();
            } finally {
                leaving.session().close();
            }
        }
    }
}
