package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.vschema.key.ColumnType;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The SQL that hashes a value for redistribution, so that values that MySQL finds equal get the same hash. */
record HashForm(
        ValueKind kind, @Nullable String charset, @Nullable String collation) {
    private static final HashForm NUMBER = new HashForm(ValueKind.FLOATING, null, null);

    /** The form that gives equal values of the two columns the same hash; empty if none is known to. */
    static Optional<HashForm> of(ColumnRef left, ColumnRef right) {
        Optional<HashForm> one = left.type().flatMap(HashForm::of);
        Optional<HashForm> other = right.type().flatMap(HashForm::of);
        if (one.isEmpty() || other.isEmpty() || one.equals(other)) {
            return one.filter(form -> other.isPresent());
        }
        if (one.get().kind == ValueKind.TEXT && other.get().kind == ValueKind.TEXT) {
            return one.filter(form -> form.prevailsOver(other.get()))
                    .or(() -> other.filter(form -> form.prevailsOver(one.get())));
        }
        // MySQL compares a number and a string as doubles.
        Set<ValueKind> kinds = EnumSet.of(one.get().kind, other.get().kind);
        return kinds.equals(EnumSet.of(ValueKind.FLOATING, ValueKind.TEXT)) ? Optional.of(NUMBER) : Optional.empty();
    }

    private static Optional<HashForm> of(ColumnType type) {
        ValueKind kind = ValueKind.of(type);
        return switch (kind) {
            case INTEGER, DECIMAL -> Optional.of(NUMBER);
            // FLOAT(M,D) and DOUBLE(M,D) compare with a tolerance.
            case FLOATING ->
                Optional.of(NUMBER).filter(form -> !type.definition().contains(","));
            case TEMPORAL ->
                Optional.of(new HashForm(kind, null, null))
                        .filter(form -> type.dataType().startsWith("date"));
            case BINARY -> Optional.of(new HashForm(kind, null, null));
            case TEXT -> Optional.of(new HashForm(kind, type.charset(), type.collation()));
            case TIMESTAMP, ENUMERATED, BIT, JSON, OTHER -> Optional.empty();
        };
    }

    /** Whether MySQL uses this form's collation when it compares text of this form with text of the other. */
    private boolean prevailsOver(HashForm other) {
        String own = String.valueOf(charset);
        String theirs = String.valueOf(other.charset);
        return own.equals(theirs)
                ? String.valueOf(collation).endsWith("_bin")
                        && !String.valueOf(other.collation).endsWith("_bin")
                : own.equals("utf8mb4") && Set.of("utf8mb3", "latin1", "ascii").contains(theirs);
    }

    /** SQL for the hash of a composite key. A NULL part makes it NULL, unless NULLs are equal, as in GROUP BY. */
    static String hash(List<HashForm> forms, List<String> values, boolean nullsEqual) {
        return IntStream.range(0, forms.size())
                .mapToObj(index -> "CRC32(" + forms.get(index).canonical(values.get(index)) + ")")
                .map(part -> nullsEqual ? "IFNULL(" + part + ", 0)" : part)
                .reduce("(%s * 31 + %s) %% 4294967291"::formatted)
                .orElseThrow();
    }

    private String canonical(String value) {
        return switch (kind) {
            // Adding zero turns -0 into 0.
            case FLOATING -> "CAST(CAST(" + value + " AS DOUBLE) + 0e0 AS BINARY)";
            // A cast to DATETIME would give NULL for the stored dates that the session's sql_mode rejects.
            case TEMPORAL ->
                "INSERT(_binary'0000-00-00 00:00:00.000000', 1, LENGTH(%s), %<s)"
                        .formatted("CAST(" + value + " AS BINARY)");
            case TEXT -> "TRIM(TRAILING " + weights("' '") + " FROM " + weights(value) + ")";
            default -> value;
        };
    }

    private String weights(String value) {
        return "WEIGHT_STRING(CONVERT(" + value + " USING " + charset + ") COLLATE " + collation + ")";
    }
}
