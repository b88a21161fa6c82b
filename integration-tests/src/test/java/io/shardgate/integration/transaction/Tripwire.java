package io.shardgate.integration.transaction;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.server.MysqlServer;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Relays connections to MySQL servers, and holds up one statement, or its answer, when told to. */
final class Tripwire implements AutoCloseable {
    private final Set<AutoCloseable> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicReference<Step> armed = new AtomicReference<>();
    private final CompletableFuture<Runnable> tripped = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    /** The moments of a commit on several shards. */
    enum Step {
        BEFORE_DECISION("INSERT INTO _shardgate.decisions", false),
        AFTER_DECISION("INSERT INTO _shardgate.decisions", true),
        BEFORE_PREPARE("XA PREPARE", false),
        AFTER_PREPARE("XA PREPARE", true),
        BEFORE_FIRST_COMMIT("^COMMIT$", false),
        AFTER_FIRST_COMMIT("^COMMIT$", true),
        BEFORE_BRANCH_COMMIT("XA COMMIT", false),
        AFTER_BRANCH_COMMIT("XA COMMIT", true);

        private final String statement;
        private final boolean holdsAnswer;

        Step(String statement, boolean holdsAnswer) {
            this.statement = statement;
            this.holdsAnswer = holdsAnswer;
        }

        boolean isPastPointOfNoReturn() {
            return compareTo(AFTER_FIRST_COMMIT) >= 0;
        }
    }

    /** An address that leads to the server. Its clients must not use TLS. */
    Endpoint before(Endpoint server) throws IOException {
        ServerSocket listener = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
        sockets.add(listener);
        inBackground(listener, () -> {
            while (!listener.isClosed()) {
                Socket client = listener.accept();
                inBackground(client, () -> relay(client, new Socket(server.host(), server.port())));
            }
        });
        return new Endpoint(Endpoint.LOOPBACK, listener.getLocalPort(), server.user(), server.password());
    }

    /** The cluster's config, for a proxy whose every connection to the keyspace's servers passes here. */
    ConfigFile before(Cluster cluster, String keyspace) throws IOException {
        ConfigFile config = cluster.config();
        Map<MysqlServer, Endpoint> relayed = new HashMap<>();
        for (MysqlServer server : cluster.shardServers()) {
            relayed.put(server, before(server.endpoint()));
        }
        for (Shard shard : cluster.shards(keyspace)) {
            config.addShard(keyspace, shard.name(), relayed.get(shard.server()), shard.database());
        }
        return config;
    }

    void holdAt(Step step) {
        armed.set(step);
    }

    void awaitHold() {
        tripped.orTimeout(30, TimeUnit.SECONDS).join();
    }

    void release() {
        released.complete(null);
    }

    /** Loses the held connection only. */
    void cutHeld() {
        tripped.join().run();
        release();
    }

    /** Cuts every connection and takes no more, which is all that the servers see of a proxy's crash. */
    @Override
    public void close() {
        if (tripped.isDone()) {
            tripped.join().run();
        }
        sockets.forEach(Tripwire::closeQuietly);
        tripped.complete(() -> {});
    }

    private void relay(Socket client, Socket server) throws IOException {
        sockets.addAll(List.of(client, server));
        client.setTcpNoDelay(true);
        server.setTcpNoDelay(true);
        AtomicReference<Step> answerHeld = new AtomicReference<>();
        inBackground(client, () -> copy(server, client, packet -> answerHeld.getAndSet(null) != null));
        try (server) {
            copy(client, server, packet -> {
                Step step = armed.get();
                if (step == null
                        || !Pattern.compile(step.statement)
                                .matcher(packet.substring(1))
                                .find()
                        || !armed.compareAndSet(step, null)) {
                    return false;
                }
                answerHeld.set(step.holdsAnswer ? step : null);
                return !step.holdsAnswer;
            });
        }
    }

    private void copy(Socket from, Socket to, Predicate<String> holds) throws IOException {
        DataInputStream in = new DataInputStream(from.getInputStream());
        OutputStream out = to.getOutputStream();
        while (!from.isClosed()) {
            int header = in.readInt();
            byte[] payload = in.readNBytes(Integer.reverseBytes(header) & 0xFFFFFF);
            if (payload.length > 0 && holds.test(new String(payload, ISO_8859_1))) {
                tripped.complete(() -> List.of(from, to).forEach(Tripwire::closeQuietly));
                released.join();
            }
            out.write(ByteBuffer.allocate(4 + payload.length)
                    .putInt(header)
                    .put(payload)
                    .array());
        }
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void inBackground(AutoCloseable socket, Work work) {
        Thread.startVirtualThread(() -> {
            try {
                work.run();
            } catch (IOException hungUp) {
                // That is how every relayed connection ends.
            } finally {
                closeQuietly(socket);
            }
        });
    }

    private static void closeQuietly(AutoCloseable socket) {
        try {
            socket.close();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
