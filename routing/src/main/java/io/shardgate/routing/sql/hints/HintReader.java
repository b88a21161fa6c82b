package io.shardgate.routing.sql.hints;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses one of the proxy's hints. */
final class HintReader {
    private static final List<String> NAMES = List.of("MAPJOIN", "BROADCAST", "REDISTRIBUTE", "BLOCKNAME", "SKEW");
    private static final int MOST_GROUPS = 10;
    private static final int MOST_VALUES_IN_A_GROUP = 10;
    /** MySQL rounds a number with more digits. */
    private static final int LONGEST_NUMBER = 65;

    private final String text;
    private final List<HintWord> words;
    private int position = 1;

    private static final class Unreadable extends RuntimeException {
        private static final long serialVersionUID = 1;

        Unreadable(String reason) {
            super(reason, null, false, false);
        }
    }

    private HintReader(String text, List<HintWord> words) {
        this.text = text;
        this.words = words;
    }

    static boolean isOurs(HintWord first) {
        return NAMES.stream().anyMatch(first::is);
    }

    static Hint read(String text, List<HintWord> words) {
        try {
            return new HintReader(text, words).hint();
        } catch (Unreadable e) {
            return new Hint.Malformed(text, requireNonNull(e.getMessage()));
        }
    }

    private Hint hint() {
        String name = words.getFirst().value().toUpperCase(Locale.ROOT);
        expect("(");
        Hint hint = switch (name) {
            case "BLOCKNAME" -> new Hint.BlockName(text, name("a name for the block"));
            case "SKEW" -> skew();
            default -> new Hint.Move(text, Hint.Move.Kind.valueOf(name), block(), untilClosed(this::listedTable));
        };
        expect(")");
        return hint;
    }

    private Hint.Skew skew() {
        String block = block();
        List<Hint.TableReference> tables = at("(") ? parenthesized(this::table) : List.of(table());
        List<String> columns = parenthesized(() -> name("a column's name"));
        if (Set.copyOf(Lists.map(columns, column -> column.toLowerCase(Locale.ROOT)))
                        .size()
                < columns.size()) {
            throw new Unreadable("a column is named twice");
        }
        return new Hint.Skew(text, block, tables, columns, at("(") ? values(columns.size()) : List.of());
    }

    private List<List<String>> values(int width) {
        boolean grouped = position + 1 < words.size() && words.get(position + 1).is("(");
        List<List<String>> written =
                grouped ? parenthesized(() -> parenthesized(this::value)) : List.of(parenthesized(this::value));
        List<List<String>> groups = new ArrayList<>();
        for (List<String> values : written) {
            if (values.size() % width != 0) {
                throw new Unreadable("the number of values must be a multiple of the " + width + " columns");
            }
            for (int from = 0; from < values.size(); from += width) {
                groups.add(List.copyOf(values.subList(from, from + width)));
            }
        }
        if (groups.size() > MOST_GROUPS || width > MOST_VALUES_IN_A_GROUP) {
            throw new Unreadable(
                    "at most " + MOST_GROUPS + " groups of at most " + MOST_VALUES_IN_A_GROUP + " values are allowed");
        }
        return groups.stream().distinct().toList();
    }

    private String value() {
        for (String keyword : List.of("NULL", "TRUE", "FALSE")) {
            if (accept(keyword)) {
                return keyword;
            }
        }
        HintWord word = take("a number, NULL or a string in single quotes", HintWord.Kind.NUMBER, HintWord.Kind.STRING);
        if (word.kind() == HintWord.Kind.STRING) {
            return Literals.string(word.value().getBytes(UTF_8), "utf8mb4");
        }
        if (word.value().length() > LONGEST_NUMBER || Double.isInfinite(Double.parseDouble(word.value()))) {
            throw new Unreadable("a number is out of range");
        }
        return word.value();
    }

    private Hint.TableReference listedTable() {
        Hint.TableReference table = table();
        accept(",");
        return table;
    }

    private Hint.TableReference table() {
        String first = name("a table");
        return accept(".")
                ? new Hint.TableReference(first, name("a table"), block())
                : new Hint.TableReference(null, first, block());
    }

    private @Nullable String block() {
        return accept("@") ? name("a block's name") : null;
    }

    private String name(String wanted) {
        return take(wanted, HintWord.Kind.WORD, HintWord.Kind.QUOTED_NAME).value();
    }

    private <T> List<T> parenthesized(Supplier<T> item) {
        expect("(");
        List<T> items = untilClosed(item);
        expect(")");
        return items;
    }

    private <T> List<T> untilClosed(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        do {
            items.add(item.get());
        } while (position < words.size() && !at(")"));
        return List.copyOf(items);
    }

    private HintWord take(String wanted, HintWord.Kind... kinds) {
        if (position == words.size()
                || !List.of(kinds).contains(words.get(position).kind())) {
            throw expected(wanted);
        }
        return words.get(position++);
    }

    private boolean at(String word) {
        return position < words.size() && words.get(position).is(word);
    }

    private boolean accept(String word) {
        boolean found = at(word);
        position += found ? 1 : 0;
        return found;
    }

    private void expect(String symbol) {
        if (!accept(symbol)) {
            throw expected("'" + symbol + "'");
        }
    }

    private Unreadable expected(String wanted) {
        if (position == words.size()) {
            return new Unreadable("expected " + wanted + " at the end");
        }
        int origin = words.getFirst().start();
        HintWord found = words.get(position);
        return new Unreadable(
                "expected " + wanted + " at " + text.substring(found.start() - origin, found.end() - origin)
                        + (found.is(",") ? " (items are separated by spaces)" : ""));
    }
}
