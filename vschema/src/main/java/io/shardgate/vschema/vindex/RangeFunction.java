package io.shardgate.vschema.vindex;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * {@code range}: n ascending boundaries cut numbers or dates into n + 1 intervals, each with one
 * id. A boundary belongs to the interval that it starts; NULL belongs to the first.
 */
record RangeFunction(Input input, List<BigDecimal> boundaries, List<KeyspaceId> ids) implements SingleColumnFunction {
    private static final Pattern NUMBER = Pattern.compile("[-+]?[0-9]{1,400}(\\.[0-9]{1,400})?");
    private static final Pattern DATE_TIME =
            Pattern.compile("(\\d{4})-(\\d\\d)-(\\d\\d)(?:[ T](\\d\\d):(\\d\\d):(\\d\\d(?:\\.\\d{1,6})?))?");
    private static final int MAXIMUM_INTERVALS = 65_536;

    static RangeFunction create(YamlMap params) {
        YamlMap fields = params.node().fields("boundaries", "keyspace_ids");
        List<YamlNode> written = fields.required("boundaries").items();
        if (written.isEmpty() || written.size() >= MAXIMUM_INTERVALS) {
            throw fields.required("boundaries")
                    .error("there are " + written.size() + " boundaries", "Give from 1 to 65535.");
        }
        Input input = DATE_TIME.matcher(written.getFirst().text()).matches() ? Input.DATE_TIME : Input.NUMBER;
        List<BigDecimal> boundaries = ascending(
                written, text -> boundary(input, text), "Write only numbers, or only dates as YYYY-MM-DD[ hh:mm:ss].");
        int intervals = boundaries.size() + 1;
        List<KeyspaceId> ids = fields.optional("keyspace_ids")
                .map(list -> ascending(list.items(), KeyspaceId::parse, "Write ids in hex, like 00 or 80."))
                .orElseGet(() -> evenSpread(intervals));
        if (ids.size() != intervals) {
            throw fields.required("keyspace_ids")
                    .error(
                            "there are " + ids.size() + " keyspace ids for " + intervals + " intervals",
                            "Give one for the values below the first boundary, then one for each boundary.");
        }
        return new RangeFunction(input, boundaries, ids);
    }

    private static <T extends Comparable<T>> List<T> ascending(
            List<YamlNode> items, Function<String, T> parser, String fix) {
        List<T> values = new ArrayList<>();
        for (YamlNode item : items) {
            T value = item.as(parser, fix);
            if (!values.isEmpty() && values.getLast().compareTo(value) >= 0) {
                throw item.error(
                        "'" + item.text() + "' is not above the item before it", "List them in ascending order.");
            }
            values.add(value);
        }
        return List.copyOf(values);
    }

    private static BigDecimal boundary(Input input, String text) {
        BigDecimal position = position(input, text);
        if (position == null || (input == Input.DATE_TIME && !isRealDateTime(text))) {
            throw new IllegalArgumentException(
                    "the boundary '" + text + "' is not a " + (input == Input.NUMBER ? "number" : "date"));
        }
        return position.stripTrailingZeros();
    }

    private static boolean isRealDateTime(String text) {
        try {
            return LocalDateTime.parse(text.contains(":") ? text.replace(' ', 'T') : text + "T00:00")
                            .getYear()
                    >= 0;
        } catch (DateTimeException e) {
            return false;
        }
    }

    /** The first keyspace id of each of {@code intervals} equal key ranges. */
    private static List<KeyspaceId> evenSpread(int intervals) {
        int bits = intervals <= 256 ? 8 : 16;
        return LongStream.range(0, intervals)
                .mapToObj(i -> KeyspaceId.of(((i << bits) / intervals) << (Long.SIZE - bits)))
                .toList();
    }

    /** A number as itself; a date as the number YYYYMMDDhhmmss, which orders zero dates too. */
    private static @Nullable BigDecimal position(Input input, String text) {
        if (input == Input.NUMBER) {
            return NUMBER.matcher(text).matches() ? new BigDecimal(text) : null;
        }
        Matcher parts = DATE_TIME.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        String time = parts.group(4) == null ? "000000" : parts.group(4) + parts.group(5) + parts.group(6);
        return new BigDecimal(parts.group(1) + parts.group(2) + parts.group(3) + time);
    }

    @Override
    public @Nullable KeyspaceId idOf(Key key) {
        if (key instanceof Key.Null) {
            return ids.getFirst();
        }
        BigDecimal position = position(input, new String(key.bytes(), US_ASCII));
        if (position == null) {
            return null;
        }
        int found = Collections.binarySearch(boundaries, position);
        return ids.get(found >= 0 ? found + 1 : -found - 1);
    }

    @Override
    public boolean ordered() {
        return true;
    }
}
