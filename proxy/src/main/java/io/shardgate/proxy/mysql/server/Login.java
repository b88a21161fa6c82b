package io.shardgate.proxy.mysql.server;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.SslContext;
import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.protocol.AuthPlugin;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.Greeting;
import io.shardgate.proxy.mysql.protocol.LoginRequest;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the handshake or COM_CHANGE_USER for one client and opens its session, blocking the caller. */
record Login(Supplier<Server> latest, PacketChannel channel, int connectionId, String host) {
    static final int MAX_PACKET_BYTES = 128 * 1024;

    private static final int OFFERED = Capability.COMMON
            | Capability.FOUND_ROWS
            | Capability.IGNORE_SPACE
            | Capability.INTERACTIVE
            | Capability.CONNECT_ATTRIBUTES;

    /** What all connections of a listener share. */
    record Server(
            FrontendSettings settings,
            Authenticator authenticator,
            @Nullable SslContext tls,
            Supplier<String> version,
            ClientSession.Factory sessions) {}

    /** A client that is logged in and waits for its OK. */
    record Accepted(LoginRequest request, ClientSession session) {}

    Accepted greet(ConnectionControl connection) {
        Server server = latest.get();
        SslContext tls = server.tls();
        int offered = OFFERED | (tls != null ? Capability.SSL : 0);
        byte[] nonce = Authenticator.newNonce();
        channel.setDeadline(server.settings().loginTimeout());
        channel.writeAndFlush(
                new Greeting(server.version().get(), connectionId, nonce, offered, AuthPlugin.CACHING_SHA2.pluginName())
                        .encode());

        byte[] answer = channel.read();
        if (tls != null && LoginRequest.asksForTls(answer)) {
            channel.continueWith(tls.newHandler(ByteBufAllocator.DEFAULT));
            return accept(decode(channel.read(), offered), nonce, connection);
        }
        channel.continueWith(null);
        FrontendSettings.Tls tlsSettings = server.settings().tls();
        if (tlsSettings != null && tlsSettings.required()) {
            throw ErrorCode.TLS_REQUIRED.error();
        }
        // Decoded without CLIENT_SSL, whatever the client claims, so that this connection never passes for encrypted.
        return accept(decode(answer, OFFERED), nonce, connection);
    }

    Accepted changeUser(LoginRequest request, ConnectionControl connection) {
        channel.setDeadline(latest.get().settings().loginTimeout());
        return accept(request, null, connection);
    }

    private Accepted accept(LoginRequest request, byte @Nullable [] nonce, ConnectionControl connection) {
        Server server = latest.get();
        MysqlCharset charset = MysqlCollation.byId(request.collationId())
                .map(MysqlCollation::charset)
                .orElse(MysqlCharset.UTF8MB4);
        if (charset.encode("a").length > 1) {
            // As in MySQL, UCS-2, UTF-16 and UTF-32 can't be the client character set.
            throw ErrorCode.WRONG_VALUE_FOR_VARIABLE.error("character_set_client", charset.mysqlName());
        }
        ClientInfo client = new ClientInfo(
                connectionId,
                charset.decode(request.user()),
                host,
                request.collationId(),
                request.capabilities(),
                channel.eventLoop(),
                connection);
        server.authenticator().authenticate(channel, request, client, nonce);
        channel.setDeadline(null);
        channel.setMaxPacketBytes(server.settings().maxPacketBytes());

        ClientSession session = server.sessions().open(client);
        try {
            if (request.database().length > 0) {
                session.useDatabase(charset.decode(request.database()));
            }
            return new Accepted(request, session);
        } catch (RuntimeException e) {
            session.close();
            throw e;
        }
    }

    private static LoginRequest decode(byte[] payload, int offered) {
        try {
            return LoginRequest.decode(payload, offered);
        } catch (SqlError malformed) {
            throw ErrorCode.BAD_HANDSHAKE.error();
        }
    }
}
