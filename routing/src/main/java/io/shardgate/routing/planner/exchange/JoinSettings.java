package io.shardgate.routing.planner.exchange;

/**
 * The settings that choose among join strategies.
 *
 * @param autoConvertJoin whether a small input is broadcast without a hint
 * @param smallTableBytes the largest input that counts as small
 * @param totalBytes the limit on all the inputs that are broadcast beside one large input
 * @param mayBroadcast false on a retry, after a broadcast of this statement proved too large
 * @param mayTestEarly false on a retry, after a pushed-down condition failed on a row that MySQL might have skipped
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
        /** Skew is neither detected nor taken from hints. */
        OFF,
        /** A value that is hot in a base table is assumed to be hot in joins of that table too. */
        NORMAL,
        /** Skew is detected only where the input is a base table. */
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
