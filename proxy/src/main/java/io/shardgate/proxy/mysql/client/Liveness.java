package io.shardgate.proxy.mysql.client;

import io.shardgate.proxy.mysql.net.PacketChannel;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Pings a connection that has nothing to do, so that only a dead proxy's connections meet {@code wait_timeout}, and gives
 * up one whose link has died. It counts turns of the event loop's timer, not time, so a pause of the proxy proves nothing.
 */
public final class Liveness {
    private static final Duration TICK = Duration.ofMillis(500);
    private static final int TICKS_TO_DOUBT = 2;

    private final PacketChannel channel;
    private final Pipeline pipeline;
    private final Consumer<String> hangUp;
    private final Duration silenceTimeout;
    private final long patience;
    private final long ticksBetweenPings;

    private int commands;
    private long ticksSinceSending;
    private long progress;
    private volatile long quietTicks;
    private volatile long deadTicks;
    private volatile @Nullable Silence silence;

    /** A long wait for a reply. Only the server can tell a dead link from a long query, so it is asked over another. */
    public static final class Silence {
        private volatile boolean serverWaitsToo;

        /** Says whether the server has the connection, and is busy with its statement. */
        public void explain(boolean working) {
            serverWaitsToo = !working;
        }
    }

    Liveness(
            PacketChannel channel,
            Pipeline pipeline,
            Consumer<String> hangUp,
            Duration silenceTimeout,
            Duration waitTimeout) {
        this.channel = channel;
        this.pipeline = pipeline;
        this.hangUp = hangUp;
        this.silenceTimeout = silenceTimeout;
        patience = Math.max(1, silenceTimeout.dividedBy(2).dividedBy(TICK));
        ticksBetweenPings = Math.clamp(waitTimeout.dividedBy(4).dividedBy(TICK), 1, patience);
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

    /** Of an idle connection: whether its ping is late. */
    boolean isDoubtful() {
        return quietTicks >= TICKS_TO_DOUBT;
    }

    /** Whether both ends are waiting for each other. */
    boolean seemsDead() {
        return deadTicks >= TICKS_TO_DOUBT;
    }

    private void tick() {
        long before = progress;
        progress = channel.progress();
        boolean quiet = progress == before && pipeline.awaitsServer() && channel.isReading();
        long quietFor = quiet ? quietTicks + 1 : 0;
        quietTicks = quietFor;
        Silence current = quietFor < patience ? null : silence != null ? silence : new Silence();
        silence = current;
        long deadFor = current != null && current.serverWaitsToo ? deadTicks + 1 : 0;
        deadTicks = deadFor;
        if (deadFor >= Math.max(patience, TICKS_TO_DOUBT + 1)) {
            hangUp.accept("a connection to it has been silent for over %d ms, though its server answers others"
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
