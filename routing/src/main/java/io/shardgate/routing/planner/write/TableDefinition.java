package io.shardgate.routing.planner.write;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.math.BigInteger;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the output of SHOW CREATE TABLE into DDL for working copies, which evaluate a write as the table would. */
public final class TableDefinition {
    /** A hidden column, and its index, that numbers the rows loaded into a working copy. New rows have NULL. */
    public static final String ROW_NUMBER = "_shardgate_origin";

    private static final Pattern COLLATION = Pattern.compile("DEFAULT CHARSET=\\w+( COLLATE=\\w+)?");

    private final WriteTarget target;
    private final Tokens tokens;
    private final List<Span> items;
    private final String collation;
    private final List<ColumnSchema> omitted;

    /** {@code shown} must have been printed under a sql_mode without ANSI_QUOTES or NO_BACKSLASH_ESCAPES. */
    public TableDefinition(String shown, WriteTarget target, List<ColumnSchema> idle) {
        this.target = target;
        this.tokens = Lexer.lex(shown, Dialect.DEFAULT);
        TokenCursor cursor = new TokenCursor(tokens);
        while (!cursor.at("(")) {
            cursor.next();
        }
        this.items = new TokenCursor(tokens, cursor.skipParentheses()).splitAtCommas();
        Matcher found = COLLATION.matcher(tokens.text(cursor.position(), tokens.count()));
        this.collation = found.find() ? found.group() : "";
        this.omitted = Lists.filter(idle, column -> mentions(column) == 1);
    }

    /** How often the DDL names a column. More than once means that a key, check or expression uses the column. */
    private long mentions(ColumnSchema column) {
        return IntStream.range(items.getFirst().from(), items.getLast().to())
                .filter(index -> tokens.isName(index) && tokens.name(index).equalsIgnoreCase(column.name()))
                .count();
    }

    /** The working copy's columns that can be inserted into: neither generated nor omitted. */
    public List<ColumnSchema> storedColumns() {
        return Lists.filter(
                target.schema().columns(), column -> column.generated() == null && !omitted.contains(column));
    }

    /** DDL for a copy without the table's keys: it accepts duplicates, keeps row order, and generates no ids. */
    public String withoutKeys(String name) {
        Stream<String> columns = columns(column -> column.autoIncrement() || column.equals(target.id()), "NULL");
        return create(name, Stream.concat(columns, checks()), "");
    }

    /**
     * DDL for a working copy that has the table's keys.
     *
     * @param firstId the copy's first AUTO_INCREMENT value, if the proxy generates the table's ids
     */
    public String withKeys(String name, @Nullable BigInteger firstId) {
        ColumnSchema id = firstId == null ? null : target.id();
        Stream<String> columns = columns(column -> column.equals(id), "NOT NULL AUTO_INCREMENT");
        Stream<String> keys = items.stream()
                .filter(item -> Set.of("PRIMARY", "UNIQUE", "KEY").contains(tokens.word(item.from())))
                .map(tokens::text);
        Stream<String> idKey = Stream.ofNullable(id)
                .filter(column -> !column.autoIncrement())
                .map(column -> "KEY _shardgate_id (" + SqlTemplate.quote(column.name()) + ")");
        return create(
                name,
                Stream.of(columns, keys, idKey, checks()).flatMap(Function.identity()),
                id == null ? "" : "AUTO_INCREMENT=" + firstId);
    }

    private Stream<String> columns(Predicate<ColumnSchema> redefined, String attributes) {
        return items.stream().filter(this::definesKeptColumn).map(item -> {
            ColumnSchema column = target.schema().column(tokens.name(item.from()));
            if (column == null) {
                throw ErrorCode.SCHEMA_CHANGED.error();
            }
            String named =
                    SqlTemplate.quote(column.name()) + " " + column.type().definition();
            return redefined.test(column)
                    ? named + " " + attributes + (column.invisible() ? " INVISIBLE" : "")
                    : tokens.text(item);
        });
    }

    private boolean definesKeptColumn(Span item) {
        return tokens.isName(item.from())
                && omitted.stream().noneMatch(column -> column.name().equalsIgnoreCase(tokens.name(item.from())));
    }

    private Stream<String> checks() {
        return items.stream()
                .filter(item -> tokens.is(item.from(), "CONSTRAINT") && tokens.is(item.from() + 2, "CHECK"))
                .map(tokens::text);
    }

    private String create(String name, Stream<String> parts, String options) {
        return "CREATE TEMPORARY TABLE %s (%s, %s BIGINT INVISIBLE, KEY %<s (%<s)) ENGINE=InnoDB %s %s"
                .formatted(name, parts.collect(Collectors.joining(", ")), ROW_NUMBER, collation, options);
    }
}
