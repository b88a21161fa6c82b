package io.shardgate.routing.sql.splice;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Span;
import java.io.ByteArrayOutputStream;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Fills templates from one statement's text, in the client's character set. */
public final class SqlWriter {

    /** MySQL's limit on the name of a derived table's column. Nothing can refer to a longer name. */
    public static final int LONGEST_NESTED_NAME = 64;

    private final Tokens tokens;
    private final String database;
    private final BiConsumer<SqlTemplate.Hole, SqlWriter> holes;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream(256);
    private final IntStream.Builder parameters = IntStream.builder();
    private boolean spaceDue;
    private long meteredBytes;

    public SqlWriter(Tokens tokens, String database, BiConsumer<SqlTemplate.Hole, SqlWriter> holes) {
        this.tokens = tokens;
        this.database = database;
        this.holes = holes;
    }

    public SqlWriter write(SqlTemplate template) {
        for (SqlTemplate.Part part : template.parts()) {
            switch (part) {
                case SqlTemplate.Text(String sql) -> text(sql);
                case SqlTemplate.Slice(Span span) -> slice(tokens, span);
                case SqlTemplate.DerivedName name -> derivedName(name);
                case SqlTemplate.Marker marker -> marker(marker);
                case SqlTemplate.Hole hole -> holes.accept(hole, this);
            }
        }
        return this;
    }

    public SqlWriter text(String sql) {
        MysqlCharset charset = tokens.dialect().charset();
        if (!charset.canSpell(sql)) {
            throw ErrorCode.UNSUPPORTED.error(
                    "names or views with characters that %s lacks, across shards; use SET NAMES utf8mb4"
                            .formatted(charset.mysqlName()));
        }
        return bytes(charset.encode(sql));
    }

    public SqlWriter bytes(byte[] sql) {
        append(sql, 0, sql.length);
        return this;
    }

    /** {@code source} is the statement's tokens, or the unfolded tokens of one of its constant lists. */
    public SqlWriter slice(Tokens source, Span span) {
        append(source.text(), source.start(span.from()), source.end(span.to() - 1));
        addParameters(source.parametersBefore(span.from()), source.parametersBefore(span.to()));
        return this;
    }

    /** Writes a {@code ?} for a value that the proxy appends to the client's parameters, at that position. */
    public SqlWriter parameter(int position) {
        parameters.add(position);
        return text("?");
    }

    public ShardSql finish() {
        tokens.memory().expectCopiesOf(-meteredBytes);
        return new ShardSql(out.toByteArray(), parameters.build().toArray());
    }

    private void marker(SqlTemplate.Marker marker) {
        switch (marker) {
            case WHOLE_STATEMENT -> {
                append(tokens.text(), tokens.textStart(), tokens.textEnd());
                addParameters(0, tokens.parameterCount());
            }
            case LEADING_COMMENTS -> append(tokens.text(), tokens.textStart(), tokens.start(0));
            case TRAILING_COMMENTS -> append(tokens.text(), tokens.end(tokens.count() - 1), tokens.textEnd());
            case DATABASE_QUALIFIER -> {
                text(SqlTemplate.quote(database) + ".");
                // No space may follow: a reserved word is a valid name only directly after the dot.
                spaceDue = false;
            }
        }
    }

    private void derivedName(SqlTemplate.DerivedName part) {
        String name = tokens.text(part.item());
        if (!part.nested() || name.length() <= LONGEST_NESTED_NAME) {
            text("AS " + DerivedNames.quoted(name, tokens.dialect()));
        }
    }

    private void addParameters(int from, int to) {
        for (int position = from; position < to; position++) {
            parameters.add(position);
        }
    }

    private void append(byte[] text, int from, int to) {
        if (from == to) {
            return;
        }
        // The lexer has charged for the client's text. Charge for any more, as a plan may repeat parts of it.
        long excess = (long) out.size() + (to - from) - (tokens.textEnd() - tokens.textStart()) - meteredBytes;
        if (excess > 0) {
            tokens.memory().expectCopiesOf(excess);
            meteredBytes += excess;
        }
        if (spaceDue && text[from] != ',' && text[from] != ')' && text[from] != ' ') {
            out.write(' ');
        }
        out.write(text, from, to - from);
        spaceDue = text[to - 1] != '(' && text[to - 1] != ' ';
    }
}
