package io.shardgate.vschema.yaml;

import java.util.Collection;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Suggests the likely fix for an unknown name. */
public final class Suggestions {
    private static final int LONGEST_NAME = 256;

    private Suggestions() {}

    /** "Did you mean 'x'?" when a known name is close, else the list of known names. */
    public static String forName(String name, Collection<String> known) {
        int tolerance = Math.max(2, name.length() / 3);
        return known.stream()
                .filter(candidate -> name.length() <= LONGEST_NAME && distance(name, candidate) <= tolerance)
                .min(Comparator.comparingInt(candidate -> distance(name, candidate)))
                .map(closest -> "Did you mean '" + closest + "'?")
                .orElseGet(() -> known.isEmpty()
                        ? "None is defined here."
                        : "Use one of: " + String.join(", ", new TreeSet<>(known)) + ".");
    }

    private static int distance(String left, String right) {
        int[] row = IntStream.rangeClosed(0, right.length()).toArray();
        for (int i = 0; i < left.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < right.length(); j++) {
                boolean same = Character.toLowerCase(left.charAt(i)) == Character.toLowerCase(right.charAt(j));
                int best = Math.min(diagonal + (same ? 0 : 1), Math.min(row[j], row[j + 1]) + 1);
                diagonal = row[j + 1];
                row[j + 1] = best;
            }
        }
        return row[right.length()];
    }
}
