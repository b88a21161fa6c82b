package io.shardgate.integration.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.channel.EventLoopGroup;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.mysql.protocol.AuthPlugin;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.Greeting;
import io.shardgate.proxy.mysql.protocol.LoginRequest;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A client that chooses its capabilities and sends packets as they are, for what no driver does. */
final class PacketClient implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final EventLoopGroup loops = Transport.newEventLoops(1);
    private final PacketChannel channel;
    private final byte[] loginAnswer;

    /** The account must have logged in before, so that its server has the password cached. */
    PacketClient(Endpoint server, String database, int capabilities, int collationId) {
        channel =
                Transport.connect(loops.next(), new InetSocketAddress(server.host(), server.port()), 1 << 20, TIMEOUT);
        channel.setDeadline(TIMEOUT);
        AuthPlugin plugin = AuthPlugin.CACHING_SHA2;
        byte[] password = server.password().getBytes(UTF_8);
        byte[] proof = plugin.prove(password, Greeting.decode(channel.read()).nonce());
        byte[] user = server.user().getBytes(UTF_8);
        channel.writeAndFlush(
                new LoginRequest(capabilities, collationId, user, proof, database.getBytes(UTF_8), plugin.pluginName())
                        .encode());
        byte[] answer = channel.read();
        PayloadReader reader = new PayloadReader(answer);
        if (reader.skipIf(AuthPlugin.SWITCH_HEADER)) {
            plugin = AuthPlugin.named(new String(reader.terminated(), UTF_8));
            channel.writeAndFlush(plugin.prove(password, reader.bytes(AuthPlugin.NONCE_BYTES)));
            answer = channel.read();
        }
        loginAnswer = answer[0] == AuthPlugin.MORE_DATA_HEADER ? channel.read() : answer;
    }

    byte[] loginAnswer() {
        return loginAnswer;
    }

    /** Sends a command and reads so many packets. */
    List<byte[]> ask(byte[] command, int packets) {
        channel.writeCommand(command);
        channel.flush();
        return Stream.generate(this::read).limit(packets).toList();
    }

    List<byte[]> ask(int command, String argument, int packets) {
        return ask(Command.encode(command, argument.getBytes(UTF_8)), packets);
    }

    byte[] read() {
        channel.setDeadline(TIMEOUT);
        return channel.read();
    }

    void sendFile(byte[] content) {
        channel.write(content);
        channel.writeAndFlush(new byte[0]);
    }

    /** Sends a packet as if it went on with the last exchange. */
    byte[] askOutOfOrder(byte[] command) {
        channel.writeAndFlush(command);
        return channel.read();
    }

    @Override
    public void close() {
        channel.close();
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
