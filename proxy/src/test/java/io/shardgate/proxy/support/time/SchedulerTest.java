package io.shardgate.proxy.support.time;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SchedulerTest {
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final ManualClock clock = new ManualClock();
    private final Scheduler scheduler = new Scheduler(clock);
    private final AtomicInteger runs = new AtomicInteger();
    private final CompletableFuture<Void> hanging = new CompletableFuture<>();

    @AfterEach
    void close() {
        scheduler.close();
        hanging.complete(null);
    }

    @Test
    void runsATaskOnceItsDelayHasPassedOnAVirtualThreadOfItsName() throws InterruptedException {
        List<Thread> threads = new CopyOnWriteArrayList<>();
        CompletableFuture<Void> ended = scheduler.after("later", SECOND, () -> threads.add(Thread.currentThread()));
        advance(SECOND.minusNanos(1));
        assertThat(threads).isEmpty();
        clock.advance(Duration.ofNanos(1));
        ended.join();
        assertThat(threads).singleElement().matches(Thread::isVirtual).returns("later", Thread::getName);
    }

    @Test
    void repeatsWithoutMakingUpForMissedRuns() throws InterruptedException {
        scheduler.repeat("count", SECOND, runs::incrementAndGet);
        advance(SECOND);
        assertThat(runs).hasValue(1);
        advance(Duration.ofHours(1));
        assertThat(runs).hasValue(2);
    }

    @Test
    void asksForEachPauseAndStopsWhenTheTaskSaysSo() throws InterruptedException {
        CompletableFuture<Void> ended = scheduler.repeatWhile(
                "back off", () -> SECOND.multipliedBy(1 + runs.get()), () -> runs.incrementAndGet() < 2);
        advance(SECOND);
        advance(SECOND);
        assertThat(runs).hasValue(1);
        clock.advance(SECOND);
        ended.join();
        assertThat(runs).hasValue(2);
    }

    @Test
    void aTaskThatHangsDelaysNoOther() throws InterruptedException {
        scheduler.repeat("hang", SECOND, hanging::join);
        scheduler.repeat("count", SECOND, runs::incrementAndGet);
        clock.awaitSleepers(2);
        clock.advance(SECOND);
        advance(SECOND);
        assertThat(runs).hasValue(2);
    }

    @Test
    void aRepeatedTaskOutlivesItsFailures() throws InterruptedException {
        scheduler.repeat("fail", SECOND, () -> {
            if (runs.incrementAndGet() == 1) {
                throw new IllegalStateException("first run");
            }
            throw new StackOverflowError("later run");
        });
        for (int run = 1; run <= 3; run++) {
            advance(SECOND);
            assertThat(runs).hasValue(run);
        }
    }

    @Test
    void closingEndsWaitingTasksAndStartsNoMore() throws InterruptedException {
        CompletableFuture<Void> ended = scheduler.repeat("count", SECOND, runs::incrementAndGet);
        clock.awaitSleepers(1);
        scheduler.close();
        ended.join();
        assertThat(scheduler.run("too late", runs::incrementAndGet)).isCompleted();
        assertThat(runs).hasValue(0);
    }

    @Test
    void waitsForAllItemsWhileTheLimitLasts() {
        scheduler.runForEach("add", List.of(1, 2, 3), SECOND, runs::addAndGet);
        assertThat(runs).hasValue(6);
    }

    @Test
    void stopsWaitingForItemsAtTheLimitAndLetsThemFinish() throws InterruptedException {
        CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
        Thread caller = Thread.startVirtualThread(() -> scheduler.runForEach("hang", List.of(1), SECOND, item -> {
            hanging.join();
            interrupted.complete(Thread.currentThread().isInterrupted());
        }));
        clock.awaitSleepers(1);
        assertThat(caller.isAlive()).isTrue();
        clock.advance(SECOND);
        caller.join();
        hanging.complete(null);
        assertThat(interrupted.join()).isFalse();
    }

    /** Advances the clock from one pause of a single task, and returns when the task pauses again. */
    private void advance(Duration duration) throws InterruptedException {
        clock.awaitSleepers(1);
        clock.advance(duration);
        clock.awaitSleepers(1);
    }
}
