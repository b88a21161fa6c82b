package io.shardgate.proxy.mysql.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.ReplyParser;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends commands that the connection's owner never sees: pings, COM_SET_OPTION for multi-statements, and the later
 * {@link ComQuery} packets of a request. To know when, it tracks replies on the event loop before the owner reads them.
 * The owner calls {@code write} and {@code expect..} while no reply is due; all else runs on the loop.
 */
final class Pipeline {
    private static final byte[] PING = {Command.PING};
    private static final byte[] MULTI_STATEMENTS_ON = {Command.SET_OPTION, 0, 0};
    private static final byte[] MULTI_STATEMENTS_OFF = {Command.SET_OPTION, 1, 0};

    private final PacketChannel channel;
    private final Consumer<String> disconnect;

    /** Set before the owner writes, so a ping that sees IDLE reaches the server before the owner's command. */
    private volatile State state = State.IDLE;

    private volatile boolean optionReplyDue;
    private volatile @Nullable Deque<ComQuery> unsent;
    private boolean multiStatements;
    private int pingRepliesDue;
    private volatile int commands;

    private enum State {
        IDLE,
        FIRST_RESULT,
        ROWS,
        NEXT_RESULT,
        DESCRIPTION
    }

    Pipeline(PacketChannel channel, Consumer<String> disconnect) {
        this.channel = channel;
        this.disconnect = disconnect;
    }

    /** Writes a command that has an ordinary reply. For COM_QUERY, multi-statements are switched off first. */
    void write(byte[] command) {
        expect(State.FIRST_RESULT);
        if (command[0] == Command.QUERY && switchTo(false)) {
            channel.writeCommand(MULTI_STATEMENTS_OFF);
        }
        channel.writeCommand(command);
    }

    /** Writes the first query. Each later query is sent once the previous one has succeeded. */
    void write(Deque<ComQuery> queries) {
        ComQuery first = queries.remove();
        unsent = queries.isEmpty() ? null : queries;
        expect(State.FIRST_RESULT);
        if (switchTo(first.joined())) {
            channel.writeCommand(option());
        }
        channel.writeCommand(first.payload());
    }

    /** The reply to COM_STMT_PREPARE isn't tracked here. Its reader calls {@link #expectNothing} at its end. */
    void expectDescription() {
        expect(State.DESCRIPTION);
    }

    void expectNothing() {
        state = State.IDLE;
    }

    /** Changes whenever the owner sends a command. */
    int commands() {
        return commands;
    }

    boolean awaitsServer() {
        return state != State.IDLE || pingRepliesDue > 0;
    }

    /**
     * Pings only when idle or amid rows. Earlier, LOAD DATA LOCAL could take the ping for file data. Amid rows, the
     * server may have finished and started wait_timeout long before a slow reader catches up.
     */
    boolean tryPing() {
        State now = state;
        boolean pings = now == State.ROWS || (now == State.IDLE && (pingRepliesDue == 0 || !channel.isReading()));
        if (pings) {
            pingRepliesDue++;
            channel.interject(PING);
        }
        return pings;
    }

    /** Filters incoming packets: false for replies to this class's own commands, which the owner must not see. */
    boolean passes(byte[] payload) {
        State now = state;
        if (payload.length == 0) {
            return true;
        }
        if (now != State.ROWS && now != State.NEXT_RESULT && (pingRepliesDue > 0 || optionReplyDue)) {
            takeOwnReply(payload);
            return false;
        }
        if (now != State.IDLE && now != State.DESCRIPTION) {
            follow(payload, now);
        }
        return true;
    }

    private void takeOwnReply(byte[] payload) {
        if (pingRepliesDue > 0) {
            pingRepliesDue--;
        } else {
            optionReplyDue = false;
        }
        if (ErrPacket.matches(payload)) {
            disconnect.accept(new String(ErrPacket.decode(payload).message(), UTF_8));
        }
    }

    private void follow(byte[] payload, State now) {
        int header = payload[0] & 0xFF;
        if (ErrPacket.matches(payload)) {
            unsent = null;
            state = State.IDLE;
        } else if (now == State.ROWS ? ReplyParser.endsRows(payload) : header == OkPacket.HEADER) {
            resultEnded(payload);
        } else if (now != State.ROWS) {
            state = header == ReplyParser.LOCAL_INFILE_HEADER ? State.NEXT_RESULT : State.ROWS;
        }
    }

    private void resultEnded(byte[] end) {
        int status = end.length == ReplyParser.EOF_BYTES ? 3 : afterNumber(end, afterNumber(end, 1));
        Deque<ComQuery> queries = unsent;
        if ((end[status] & ServerStatus.MORE_RESULTS) != 0) {
            state = State.NEXT_RESULT;
        } else if (queries == null) {
            state = State.IDLE;
        } else {
            end[status] |= ServerStatus.MORE_RESULTS;
            ComQuery next = queries.remove();
            unsent = queries.isEmpty() ? null : queries;
            state = State.FIRST_RESULT;
            if (switchTo(next.joined())) {
                channel.interject(option());
            }
            channel.interject(next.payload());
        }
    }

    /** Steps over a length-encoded integer. */
    private static int afterNumber(byte[] payload, int position) {
        return position
                + switch (payload[position] & 0xFF) {
                    case 0xFC -> 3;
                    case 0xFD -> 4;
                    case 0xFE -> 9;
                    default -> 1;
                };
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the owner writes it.
    private void expect(State next) {
        commands++;
        state = next;
    }

    /** Records the wanted multi-statement option, and returns whether COM_SET_OPTION must be sent. */
    private boolean switchTo(boolean wanted) {
        if (multiStatements == wanted) {
            return false;
        }
        multiStatements = wanted;
        optionReplyDue = true;
        return true;
    }

    private byte[] option() {
        return multiStatements ? MULTI_STATEMENTS_ON : MULTI_STATEMENTS_OFF;
    }
}
