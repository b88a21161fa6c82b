package io.shardgate.integration.rig;

import java.util.stream.DoubleStream;

/** Sums up rounds of a benchmark in a way that one disturbed round can't sway. */
public final class Medians {
    private Medians() {}

    public static double of(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
