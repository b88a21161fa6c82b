package io.shardgate.routing.planner.exchange;

/**
 * How joins across shards are chosen.
 *
 * @param autoConvertJoin whether a small input is broadcast without a hint
 * @param smallTableBytes the most that one such input may hold
 * @param totalBytes the most that several may hold together, for one pass over the large input
 * @param mayBroadcast false once a broadcast of this statement has proved too large
 * @param mayTestEarly false once a shard has failed on a row of this statement, which one MySQL might never test
 */
public record JoinSettings(
        boolean autoConvertJoin,
        long smallTableBytes,
        long totalBytes,
        boolean ignoreMapjoinHint,
        SkewOption skew,
        boolean mayBroadcast,
        boolean mayTestEarly) {
    public static final JoinSettings DEFAULT =
            new JoinSettings(true, 25_000_000, 10_000_000, false, SkewOption.NORMAL, true);

    public enum SkewOption {
        /** Neither hints nor detection. */
        OFF,
        /** Hot values of a base table are taken to be hot in the joins above it too. */
        NORMAL,
        /** Only a base table's own statistics count. */
        LAZY
    }

    public JoinSettings(
            boolean autoConvertJoin,
            long smallTableBytes,
            long totalBytes,
            boolean ignoreMapjoinHint,
            SkewOption skew,
            boolean mayBroadcast) {
        this(autoConvertJoin, smallTableBytes, totalBytes, ignoreMapjoinHint, skew, mayBroadcast, true);
    }

    public JoinSettings withoutEarlyTests() {
        return new JoinSettings(autoConvertJoin, smallTableBytes, totalBytes, ignoreMapjoinHint, skew, false, false);
    }

    public JoinSettings withoutBroadcasts() {
        return new JoinSettings(
                autoConvertJoin, smallTableBytes, totalBytes, ignoreMapjoinHint, skew, false, mayTestEarly);
    }
}
