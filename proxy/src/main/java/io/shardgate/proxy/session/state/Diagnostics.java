package io.shardgate.proxy.session.state;

import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A statement's errors, warnings and notes. As in MySQL, {@code count} can exceed the number kept. */
public record Diagnostics(List<Warning> warnings, int count) {
    public static final Diagnostics NONE = new Diagnostics(List.of(), 0);

    /** MySQL's default max_error_count. */
    private static final int MAX_KEPT = 1024;

    public static Diagnostics of(List<Warning> warnings) {
        return new Diagnostics(warnings, warnings.size());
    }

    public Diagnostics plus(Diagnostics more) {
        return new Diagnostics(
                Stream.concat(warnings.stream(), more.warnings.stream())
                        .limit(MAX_KEPT)
                        .toList(),
                count + more.count);
    }

    /** Keeps the first {@code most} conditions, but the full count. */
    Diagnostics keeping(int most) {
        return new Diagnostics(warnings.stream().limit(most).toList(), count);
    }

    public Diagnostics without(Predicate<Warning> unwanted) {
        List<Warning> kept = Lists.filter(warnings, unwanted.negate());
        return new Diagnostics(kept, count - (warnings.size() - kept.size()));
    }

    public List<Warning> errors() {
        return Lists.filter(warnings, warning -> warning.level().equals(Warning.ERROR));
    }
}
