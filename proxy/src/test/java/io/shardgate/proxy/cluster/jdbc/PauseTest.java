package io.shardgate.proxy.cluster.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.EventLoopGroup;
import io.shardgate.proxy.mysql.net.Transport;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class PauseTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @Test
    void failsOnAnEventLoopAndNowhereElse() {
        Runnable pause = () -> Pause.of(Duration.ZERO);
        EventLoopGroup loops = Transport.newEventLoops(1);
        try {
            assertThat(CompletableFuture.runAsync(pause, loops))
                    .failsWithin(PATIENCE)
                    .withThrowableThat()
                    .withMessageContaining("a pause on an event loop");
            assertThat(CompletableFuture.runAsync(pause, Thread::startVirtualThread))
                    .succeedsWithin(PATIENCE);
        } finally {
            loops.shutdownGracefully(0, 0, TimeUnit.SECONDS);
        }
    }
}
