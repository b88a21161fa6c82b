package io.shardgate.integration.history;

/** A broken guarantee. {@code where} is a kind of read, or the stored lists. */
public record Violation(Anomaly anomaly, String where, String detail) {
    public enum Anomaly {
        /** An acknowledged commit is not stored. */
        LOST,
        /** A commit is stored that was refused, or never sent, or is stored twice. */
        UNEXPECTED,
        /** A read shows a state that the stored list never had. */
        DIRTY,
        /** One snapshot shows two states of a list. */
        UNREPEATABLE,
        /** A commit is in one of its lists and not in another. */
        TORN,
        /** A read shows a commit without an earlier one. */
        MISORDERED,
        /** A read lacks a commit that was acknowledged before the read began. */
        STALE
    }
}
