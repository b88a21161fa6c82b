package io.shardgate.integration.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** Relays connections to a server, and fails them as a network or a firewall might. */
public final class FlakyLink implements AutoCloseable {
    private volatile Endpoint server;
    private final ServerSocket listener;
    private final List<Pair> pairs = new CopyOnWriteArrayList<>();
    private volatile boolean refusing;
    private int partitions;
    private volatile CompletableFuture<Boolean> healed = CompletableFuture.completedFuture(true);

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
        this(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), server);
    }

    public FlakyLink(InetSocketAddress address, Endpoint server) throws IOException {
        this.server = server;
        listener = new ServerSocket(address.getPort(), 100, address.getAddress());
        Thread.startVirtualThread(() -> {
            while (!listener.isClosed()) {
                accept();
            }
        });
    }

    public Endpoint endpoint() {
        return new Endpoint(
                listener.getInetAddress().getHostAddress(), listener.getLocalPort(), server.user(), server.password());
    }

    /** The established connections carry nothing from now on, not even their end. New ones work. */
    public void silence() {
        pairs.forEach(pair -> pair.silent = true);
    }

    /** The server's ends stay open. */
    public void resetNearEnds() {
        silence();
        pairs.forEach(pair -> close(pair.near));
    }

    /** Closes both ends of the established connections. */
    public void reset() {
        pairs.forEach(pair -> List.of(pair.near, pair.far).forEach(FlakyLink::close));
    }

    /** Holds back all that old and new connections send. It arrives after {@link #heal}, as TCP would resend it. */
    public synchronized void partition() {
        if (partitions++ == 0) {
            healed = new CompletableFuture<>();
        }
    }

    /** Ends one partition. Several may overlap. */
    public synchronized void heal() {
        if (--partitions == 0) {
            healed.complete(true);
        }
    }

    /** As a balancer or a change in DNS would: the established connections stay where they are. */
    public void sendNewTo(Endpoint other) {
        server = other;
    }

    public void refuseNew(boolean refuse) {
        refusing = refuse;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        reset();
        healed.complete(true);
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

    private void copy(Pair pair, Socket from, Socket to) {
        byte[] buffer = new byte[8192];
        try {
            to.setTcpNoDelay(true);
            for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
                healed.join();
                if (!pair.silent) {
                    to.getOutputStream().write(buffer, 0, length);
                }
            }
        } catch (IOException hungUp) {
            // That is how a reset connection ends.
        }
        healed.join();
        if (!pair.silent) {
            pairs.remove(pair);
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
