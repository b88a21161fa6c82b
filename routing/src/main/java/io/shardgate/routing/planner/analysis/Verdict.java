package io.shardgate.routing.planner.analysis;

import java.util.Optional;
import java.util.function.Function;

/** The outcome of a planning check: a value, or the reason for declining, which EXPLAIN shows. */
public sealed interface Verdict<T> {
    record Yes<T>(T value) implements Verdict<T> {}

    record No<T>(String reason) implements Verdict<T> {}

    static <T> Verdict<T> yes(T value) {
        return new Yes<>(value);
    }

    static <T> Verdict<T> no(String reason) {
        return new No<>(reason);
    }

    default <R> Verdict<R> then(Function<T, Verdict<R>> next) {
        return switch (this) {
            case Yes<T>(T value) -> next.apply(value);
            case No<T>(String reason) -> no(reason);
        };
    }

    default T orElseGet(Function<String, T> declined) {
        return switch (this) {
            case Yes<T>(T value) -> value;
            case No<T>(String reason) -> declined.apply(reason);
        };
    }

    default Optional<T> optional() {
        return this instanceof Yes<T>(T value) ? Optional.of(value) : Optional.empty();
    }
}
