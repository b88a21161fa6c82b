package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.error.SqlError;

/** An error that a shard's MySQL server returned. */
public final class ServerError extends SqlError {
    private static final long serialVersionUID = 1L;

    private final transient ErrPacket packet;
    private final String shard;

    public ServerError(ErrPacket packet, String shard) {
        super(packet.code(), packet.sqlState(), new String(packet.message(), UTF_8));
        this.packet = packet;
        this.shard = shard;
    }

    public ErrPacket packet() {
        return packet;
    }

    public String shard() {
        return shard;
    }
}
