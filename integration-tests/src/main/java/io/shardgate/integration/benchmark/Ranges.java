package io.shardgate.integration.benchmark;

/** Checks the numbers of the command line. */
final class Ranges {
    private Ranges() {}

    static void require(String option, int value, int maximum) {
        if (value < 1 || value > maximum) {
            throw new IllegalArgumentException("%s must be from 1 to %d, not %d".formatted(option, maximum, value));
        }
    }
}
