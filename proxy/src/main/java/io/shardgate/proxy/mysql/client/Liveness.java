package io.shardgate.proxy.mysql.client;

import io.shardgate.proxy.mysql.net.PacketChannel;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Pings an idle connection, so that {@code wait_timeout} closes only a dead proxy's connections, and closes a
 * connection whose network path has died. It counts timer ticks, not time, so that a pause of the proxy doesn't look
 * like a dead link.
 */
public final class Liveness {
    private static final Duration TICK = Duration.ofMillis(500);
    private static final int TICKS_TO_DOUBT = 2;

    private final PacketChannel channel;
    private final Pipeline pipeline;
    private final Consumer<String> disconnect;
    private final Duration silenceTimeout;
    private final long silentTicksAllowed;
    private final long ticksBetweenPings;

    private int commands;
    private long ticksSinceSending;
    private long progress;
    private volatile long quietTicks;
    private volatile long deadTicks;
    private volatile @Nullable Silence silence;

    /** A long wait for a reply. The server is asked over another connection, to tell a dead link from a slow query. */
    public static final class Silence {
        private volatile boolean serverWaitsToo;

        /** Records whether the server is running this connection's statement. If it isn't, the link is dead. */
        public void explain(boolean working) {
            serverWaitsToo = !working;
        }
    }

    Liveness(
            PacketChannel channel,
            Pipeline pipeline,
            Consumer<String> disconnect,
            Duration silenceTimeout,
            Duration waitTimeout) {
        this.channel = channel;
        this.pipeline = pipeline;
        this.disconnect = disconnect;
        this.silenceTimeout = silenceTimeout;
        silentTicksAllowed = Math.max(1, silenceTimeout.dividedBy(2).dividedBy(TICK));
        ticksBetweenPings = Math.clamp(waitTimeout.dividedBy(4).dividedBy(TICK), 1, silentTicksAllowed);
    }

    void start() {
        ScheduledFuture<?> timer = channel.eventLoop()
                .scheduleWithFixedDelay(this::tick, TICK.toMillis(), TICK.toMillis(), TimeUnit.MILLISECONDS);
        channel.whenClosed(reason -> timer.cancel(false));
    }

    @Nullable
    Silence silence() {
        return silence;
    }

    /** Whether the reply to an idle connection's ping is overdue. */
    boolean isDoubtful() {
        return quietTicks >= TICKS_TO_DOUBT;
    }

    /** Whether the proxy and the server are each waiting for the other. */
    boolean seemsDead() {
        return deadTicks >= TICKS_TO_DOUBT;
    }

    private void tick() {
        long before = progress;
        progress = channel.progress();
        boolean quiet = progress == before && pipeline.awaitsServer() && channel.isReading();
        long quietFor = quiet ? quietTicks + 1 : 0;
        quietTicks = quietFor;
        Silence current = quietFor < silentTicksAllowed ? null : silence != null ? silence : new Silence();
        silence = current;
        long deadFor = current != null && current.serverWaitsToo ? deadTicks + 1 : 0;
        deadTicks = deadFor;
        if (deadFor >= Math.max(silentTicksAllowed, TICKS_TO_DOUBT + 1)) {
            disconnect.accept("a connection to it has been silent for over %d ms, though its server answers others"
                    .formatted(silenceTimeout.toMillis()));
            return;
        }
        ticksSinceSending = commands == pipeline.commands() ? ticksSinceSending + 1 : 0;
        commands = pipeline.commands();
        if (ticksSinceSending >= ticksBetweenPings && pipeline.tryPing()) {
            ticksSinceSending = 0;
        }
    }
}
