package io.shardgate.proxy.app.admin;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;

/** The rate of a counter over the last minute. */
final class Rate {
    private static final long WINDOW_NANOS = Duration.ofMinutes(1).toNanos();
    private static final double NANOS_PER_SECOND = 1e9;

    private final Deque<Sample> samples = new ArrayDeque<>();

    private record Sample(long nanos, long count) {
        double perSecondSince(Sample earlier) {
            return (count - earlier.count) * NANOS_PER_SECOND / (nanos - earlier.nanos);
        }
    }

    synchronized void sample(long count) {
        long now = System.nanoTime();
        samples.add(new Sample(now, count));
        samples.removeIf(sample -> now - sample.nanos() > WINDOW_NANOS);
    }

    synchronized double perSecond() {
        return samples.size() < 2 ? 0 : samples.getLast().perSecondSince(samples.getFirst());
    }

    /** The rate per second between each sample and the next. */
    synchronized List<Double> history() {
        List<Sample> all = List.copyOf(samples);
        return IntStream.range(1, all.size())
                .mapToObj(index -> all.get(index).perSecondSince(all.get(index - 1)))
                .toList();
    }
}
