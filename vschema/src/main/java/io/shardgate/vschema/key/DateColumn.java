package io.shardgate.vschema.key;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import io.shardgate.vschema.vindex.Key;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** DATE and DATETIME. The key is the value as MySQL prints it for the column. */
record DateColumn(boolean hasTime, int scale, boolean ordered) implements KeyColumn {
    private static final Pattern DELIMITED = Pattern.compile(
            "([1-9]\\d{3})-(\\d\\d?)-(\\d\\d?)(?:[ T](\\d\\d?):(\\d\\d?)(?::(\\d\\d?)(?:\\.(\\d{1,9}))?)?)?");
    private static final Pattern DIGITS = Pattern.compile("([1-9]\\d{3})(\\d\\d)(\\d\\d)(?:(\\d\\d)(\\d\\d)(\\d\\d))?");
    private static final Pattern PRINTED =
            Pattern.compile("\\d{4}-\\d\\d-\\d\\d( \\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?)?");
    private static final DateTimeFormatter FORMAT =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);
    private static final String ZERO = "0000-00-00 00:00:00.000000";
    private static final int NANO_DIGITS = 9;
    private static final int NANOS_PER_MICRO = 1000;
    private static final int LAST_YEAR = 9999;

    @Override
    public @Nullable Key compared(Value value) {
        LocalDateTime time = parse(value);
        return time == null || excessNanos(time) != 0 ? null : keyOf(time);
    }

    /** Null if rounding and truncating the fraction would differ, since TIME_TRUNCATE_FRACTIONAL picks between them. */
    @Override
    public @Nullable Key inserted(Value value) {
        LocalDateTime time = parse(value);
        return time == null || excessNanos(time) >= unitNanos() / 2 ? null : keyOf(time);
    }

    @Override
    public @Nullable Key stored(Value.Text value) {
        String text = Charsets.asciiView(value);
        return PRINTED.matcher(text).matches() ? keyOf(text + ZERO.substring(text.length())) : null;
    }

    @Override
    public @Nullable Key bound(Value value, RoundingMode direction) {
        LocalDateTime time = parse(value);
        if (time == null) {
            return null;
        }
        boolean roundsUp = hasTime && direction == RoundingMode.CEILING && excessNanos(time) != 0;
        LocalDateTime bound = roundsUp ? time.plusNanos(unitNanos()) : time;
        return bound.getYear() > LAST_YEAR ? null : keyOf(bound);
    }

    @Override
    public @Nullable Key below(Value value) {
        LocalDateTime time = parse(value);
        // Dates in the first year aren't stepped back, because only the zero date precedes the earliest of them.
        return time == null || time.getYear() < 2 ? bound(value, RoundingMode.CEILING) : keyOf(time.minusNanos(1));
    }

    @Override
    public boolean comparesAlike(List<Value> values) {
        // A number in an IN list can make MySQL compare all the items as numbers instead of dates.
        return values.stream()
                .allMatch(value -> value instanceof Value.Null
                        || (parse(value) != null && (values.size() == 1 || !(value instanceof Value.Exact))));
    }

    @Override
    public Key implicitDefault() {
        return keyOf(ZERO);
    }

    @Override
    public boolean zeroIsNull() {
        return true;
    }

    @Override
    public String family() {
        return ordered ? "date or datetime" : "date of length " + printedLength();
    }

    /** Parses only valid dates in unambiguous formats, because MySQL's handling of others depends on sql_mode. */
    private static @Nullable LocalDateTime parse(Value value) {
        String text = switch (Numbers.asText(value)) {
            case Value.Temporal temporal -> temporal.text();
            case Value.Text string -> Charsets.asciiView(string);
            default -> "";
        };
        Matcher parts = (text.contains("-") ? DELIMITED : DIGITS).matcher(text);
        if (!parts.matches()) {
            return null;
        }
        String fraction = parts.pattern().equals(DELIMITED) ? requireNonNullElse(parts.group(7), "") : "";
        int nanos = Integer.parseInt((fraction + "000000000").substring(0, NANO_DIGITS));
        try {
            return nanos % NANOS_PER_MICRO != 0
                    ? null
                    : LocalDateTime.of(
                            field(parts, 1),
                            field(parts, 2),
                            field(parts, 3),
                            field(parts, 4),
                            field(parts, 5),
                            field(parts, 6),
                            nanos);
        } catch (DateTimeException e) {
            return null;
        }
    }

    private static int field(Matcher parts, int group) {
        return Integer.parseInt(requireNonNullElse(parts.group(group), "0"));
    }

    private int unitNanos() {
        return (int) Math.pow(10, NANO_DIGITS - scale);
    }

    private int excessNanos(LocalDateTime time) {
        return time.get(ChronoField.NANO_OF_SECOND) % unitNanos();
    }

    private int printedLength() {
        if (!hasTime) {
            return ZERO.indexOf(' ');
        }
        return ZERO.indexOf('.') + (scale == 0 ? 0 : scale + 1);
    }

    private Key keyOf(LocalDateTime time) {
        return keyOf(FORMAT.format(time));
    }

    private Key keyOf(String withMicroseconds) {
        return new Key.Bytes(withMicroseconds.substring(0, printedLength()).getBytes(US_ASCII));
    }
}
