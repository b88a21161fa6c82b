package io.shardgate.integration.backend;

import io.shardgate.integration.rig.Endpoint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Relays connections to a server, and fails those that are established as a firewall might, while new ones work. */
public final class FlakyLink implements AutoCloseable {
    private volatile Endpoint server;
    private final ServerSocket listener = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
    private final List<Pair> pairs = new CopyOnWriteArrayList<>();
    private volatile boolean refusing;

    private static final class Pair {
        final Socket near;
        final Socket far;
        volatile boolean silent;

        Pair(Socket near, Socket far) {
            this.near = near;
            this.far = far;
        }
    }

    public FlakyLink(Endpoint server) throws IOException {
        this.server = server;
        Thread.startVirtualThread(() -> {
            while (!listener.isClosed()) {
                accept();
            }
        });
    }

    public Endpoint endpoint() {
        return new Endpoint(Endpoint.LOOPBACK, listener.getLocalPort(), server.user(), server.password());
    }

    /** From now on they carry nothing, not even their end. */
    void silence() {
        pairs.forEach(pair -> pair.silent = true);
    }

    /** The server's ends stay open. */
    void resetNearEnds() {
        silence();
        pairs.forEach(pair -> close(pair.near));
    }

    /** As a balancer or a change in DNS would: the established connections stay where they are. */
    public void sendNewTo(Endpoint other) {
        server = other;
    }

    void refuseNew(boolean refuse) {
        refusing = refuse;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        pairs.forEach(pair -> List.of(pair.near, pair.far).forEach(FlakyLink::close));
    }

    private void accept() {
        Socket near = null;
        try {
            near = listener.accept();
            if (refusing) {
                near.close();
                return;
            }
            near.setSoLinger(true, 0);
            Pair pair = new Pair(near, new Socket(server.host(), server.port()));
            pairs.add(pair);
            Thread.startVirtualThread(() -> copy(pair, pair.near, pair.far));
            Thread.startVirtualThread(() -> copy(pair, pair.far, pair.near));
        } catch (IOException closedOrServerDown) {
            if (near != null) {
                close(near);
            }
        }
    }

    private static void copy(Pair pair, Socket from, Socket to) {
        byte[] buffer = new byte[8192];
        try {
            to.setTcpNoDelay(true);
            for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
                if (!pair.silent) {
                    to.getOutputStream().write(buffer, 0, length);
                }
            }
        } catch (IOException hungUp) {
            // That is how a reset connection ends.
        }
        if (!pair.silent) {
            close(from);
            close(to);
        }
    }

    private static void close(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
