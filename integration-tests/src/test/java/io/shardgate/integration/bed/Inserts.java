package io.shardgate.integration.bed;

import static java.util.stream.Collectors.joining;

import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Writes test data. */
public final class Inserts {
    private Inserts() {}

    /** An INSERT of rows 1 to count. Each row is its number, then the values that the function gives for it. */
    public static String numbered(String table, int count, IntFunction<String> otherValues) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(id -> "(" + id + ", " + otherValues.apply(id) + ")")
                .collect(joining(", ", "INSERT INTO " + table + " VALUES ", ""));
    }
}
