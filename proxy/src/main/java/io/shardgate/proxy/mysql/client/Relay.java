package io.shardgate.proxy.mysql.client;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.net.PacketConsumer;
import io.shardgate.proxy.mysql.net.Redacted;
import io.shardgate.proxy.mysql.protocol.ReplyParser;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.routing.error.SqlError;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes a connection's reply to a listener on the event loop. */
final class Relay implements PacketConsumer {
    private static final Logger LOG = LoggerFactory.getLogger(Relay.class);

    private final BackendConnection connection;
    private final PacketChannel channel;
    private final ReplyParser parser;
    private @Nullable RelayListener listener;

    Relay(BackendConnection connection, PacketChannel channel, ReplyParser parser) {
        this.connection = connection;
        this.channel = channel;
        this.parser = parser;
    }

    void start(RelayListener target) {
        listener = target;
        channel.consumeWith(this);
        if (!channel.isOpen()) {
            lose("the connection was closed");
        }
    }

    @Override
    public void packet(byte[] payload) {
        try {
            dispatch(payload, requireNonNull(listener));
        } catch (RuntimeException e) {
            LOG.error("Relaying a reply of shard {} failed", connection.shard(), new Redacted(e));
            lose("its reply could not be relayed");
        }
    }

    private void dispatch(byte[] payload, RelayListener target) {
        ReplyParser.Event event = parser.accept(payload);
        if (parser.isDone()) {
            stop();
        }
        switch (event) {
            case METADATA -> {}
            case COLUMNS -> target.columns(parser.columns());
            case ROW -> target.row(payload);
            case END -> target.end(parser.ok());
            case OK -> target.ok(parser.ok());
            case ERROR -> {
                SqlError failure = connection.failure(payload);
                if (failure instanceof ShardUnavailable lost) {
                    target.connectionLost(lost);
                } else {
                    target.error((ServerError) failure);
                }
            }
            case LOCAL_INFILE -> lose(BackendConnection.UNEXPECTED_FILE_REQUEST);
        }
    }

    @Override
    public void refused(SqlError reason) {
        lose(reason.getMessage());
    }

    @Override
    public void readComplete() {
        requireNonNull(listener).readComplete();
    }

    /** Fails the reply in progress, if there is one. */
    void lose(String reason) {
        RelayListener target = listener;
        if (target != null) {
            stop();
            target.connectionLost(connection.lose(reason));
        }
    }

    private void stop() {
        listener = null;
        channel.consumeWith(null);
        channel.setPaused(false);
    }
}
