package io.shardgate.routing.sql.splice;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;

/** A set of edits to one statement's text, each replacing a span of tokens. Of two that overlap, the wider wins. */
public final class Splice {
    private final int tokenCount;
    private final SpanMap<SqlTemplate> replacements;
    /** For each select item without an alias, the AS clause that keeps its column name if its text is edited. */
    private final SpanMap<SqlTemplate.Part> unnamedItems;

    public Splice(int tokenCount) {
        this(tokenCount, new SpanMap<>(), new SpanMap<>());
    }

    private Splice(int tokenCount, SpanMap<SqlTemplate> replacements, SpanMap<SqlTemplate.Part> unnamedItems) {
        this.tokenCount = tokenCount;
        this.replacements = replacements;
        this.unnamedItems = unnamedItems;
    }

    public Splice copy() {
        return new Splice(tokenCount, replacements.copy(), unnamedItems.copy());
    }

    /** Registers a select item that MySQL names after its text. If edited, it gets that name as an alias. */
    public void keepName(Span item, boolean nested) {
        unnamedItems.put(item, new SqlTemplate.DerivedName(item, nested));
    }

    /** Registers a select item that is a plain column. If edited, it gets the column's name as an alias. */
    public void keepName(Span item, String column) {
        unnamedItems.put(item, new SqlTemplate.Text("AS " + SqlTemplate.quote(column)));
    }

    public void replace(Span span, Object... pieces) {
        replacements.put(span, SqlTemplate.of(pieces));
    }

    public void restore(Span span) {
        replacements.remove(span);
    }

    public void remove(Span span) {
        replacements.put(span, SqlTemplate.EMPTY);
    }

    /** The whole statement with its comments. */
    public SqlTemplate statement() {
        return replacements.isEmpty() ? SqlTemplate.UNCHANGED : commented(text(0, tokenCount));
    }

    /** Adds the statement's leading and trailing comments, which applications use for tracing. */
    public static SqlTemplate commented(SqlTemplate sql) {
        return SqlTemplate.of(SqlTemplate.Marker.LEADING_COMMENTS, sql, SqlTemplate.Marker.TRAILING_COMMENTS);
    }

    /** The edited text of a span. Edited select items inside it get their aliases, unless one is the whole span. */
    public SqlTemplate text(Span span) {
        List<SqlTemplate.Part> parts = new ArrayList<>();
        int position = span.from();
        for (Span item : survivingItems(span)) {
            if (!item.equals(span) && item.from() >= position && isChanged(item)) {
                append(new Span(position, item.from()), parts);
                parts.addAll(item(item).parts());
                position = item.to();
            }
        }
        append(new Span(position, span.to()), parts);
        return new SqlTemplate(parts);
    }

    public SqlTemplate parenthesised(Span span) {
        return SqlTemplate.of("(", text(span), ")");
    }

    public SqlTemplate text(int from, int to) {
        return text(new Span(from, to));
    }

    /** The edited text of a select item, with an alias if it needs one to keep its name. */
    public SqlTemplate item(Span item) {
        SqlTemplate.Part name = unnamedItems.get(item);
        return name != null && isChanged(item) ? SqlTemplate.of(text(item), name) : text(item);
    }

    private void append(Span span, List<SqlTemplate.Part> parts) {
        int position = span.from();
        for (Span replaced : replacements.within(span)) {
            if (replaced.from() >= position) {
                slice(position, replaced.from(), parts);
                parts.addAll(requireNonNull(replacements.get(replaced)).parts());
                position = replaced.to();
            }
        }
        slice(position, span.to(), parts);
    }

    private static void slice(int from, int to, List<SqlTemplate.Part> parts) {
        if (from < to) {
            parts.add(new SqlTemplate.Slice(new Span(from, to)));
        }
    }

    private boolean isChanged(Span span) {
        return !replacements.within(span).isEmpty();
    }

    /** The registered select items in the span that are not inside a wider replacement. */
    private List<Span> survivingItems(Span span) {
        List<Span> surviving = new ArrayList<>();
        List<Span> replaced = replacements.within(span);
        int passed = 0;
        int replacedUpTo = 0;
        for (Span item : unnamedItems.within(span)) {
            while (passed < replaced.size() && SpanMap.WIDEST_FIRST.compare(replaced.get(passed), item) < 0) {
                replacedUpTo = Math.max(replacedUpTo, replaced.get(passed++).to());
            }
            if (replacedUpTo < item.to()) {
                surviving.add(item);
            }
        }
        return surviving;
    }
}
