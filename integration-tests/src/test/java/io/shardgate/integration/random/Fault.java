package io.shardgate.integration.random;

import java.util.List;
import java.util.Optional;

/** A difference from plain MySQL. Faults of one {@code kind} are reported together. */
record Fault(String kind, String detail) {
    static Optional<Fault> ifDifferent(String kind, String where, List<String> ours, List<String> theirs) {
        return ours.equals(theirs)
                ? Optional.empty()
                : Optional.of(new Fault(
                        kind,
                        "  in %s\n  only Shardgate: %s\n  only MySQL:     %s"
                                .formatted(where, Judge.without(ours, theirs), Judge.without(theirs, ours))));
    }
}
