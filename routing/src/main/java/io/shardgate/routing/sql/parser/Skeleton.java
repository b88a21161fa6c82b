package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.Tokens;
import java.util.ArrayList;
import java.util.List;
import net.sf.jsqlparser.expression.Expression;
import net.sf.jsqlparser.parser.CCJSqlParser;
import net.sf.jsqlparser.parser.CCJSqlParserConstants;
import net.sf.jsqlparser.parser.CCJSqlParserTokenManager;
import net.sf.jsqlparser.parser.ParseException;
import net.sf.jsqlparser.parser.Token;
import net.sf.jsqlparser.parser.feature.Feature;
import net.sf.jsqlparser.parser.feature.FeatureConfiguration;
import net.sf.jsqlparser.schema.Column;
import net.sf.jsqlparser.statement.select.PlainSelect;

/**
 * A part of a statement, simplified for JSqlParser: words of a small vocabulary, and placeholder names for the parts
 * already parsed. For example, {@code t.a + 1 <=> (SELECT 2) && b} becomes {@code p0 = p1 AND p2}.
 */
final class Skeleton {
    /** All that JSqlParser ever sees, apart from placeholders. */
    enum Word {
        SELECT,
        AS,
        FROM,
        NATURAL,
        LEFT,
        RIGHT,
        JOIN,
        ON,
        WHERE,
        GROUP,
        BY,
        HAVING,
        OR,
        AND,
        NOT,
        IN,
        BETWEEN,
        LIKE,
        IS,
        NULL,
        EQUALS("="),
        COMMA(","),
        OPEN("("),
        CLOSE(")");

        private final String image;
        private final int kind;

        Word() {
            this.image = name();
            this.kind = kindOf(image);
        }

        Word(String image) {
            this.image = image;
            this.kind = kindOf(image);
        }

        /** Asks JSqlParser's own lexer for the token kind, as most punctuation has no named constant. */
        private static int kindOf(String image) {
            try {
                return new CCJSqlParser(image).getNextToken().kind;
            } catch (ParseException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private interface Rule<T> {
        T parse(CCJSqlParser parser) throws ParseException;
    }

    private static final FeatureConfiguration FEATURES =
            new FeatureConfiguration().setValue(Feature.allowComplexParsing, false);

    private final TokenCursor cursor;
    private final int from;
    private final List<Token> words = new ArrayList<>();
    private final List<Object> parts = new ArrayList<>();

    Skeleton(TokenCursor cursor) {
        this.cursor = cursor;
        this.from = cursor.position();
    }

    Tokens tokens() {
        return cursor.tokens();
    }

    Skeleton add(Word... added) {
        for (Word word : added) {
            words.add(new Token(word.kind, word.image));
        }
        return this;
    }

    Skeleton placeholder(Object part) {
        words.add(new Token(CCJSqlParserConstants.S_IDENTIFIER, "p" + parts.size()));
        parts.add(part);
        return this;
    }

    /** The part that a placeholder's name stands for. */
    Object part(String name) {
        return parts.get(Integer.parseInt(name, 1, name.length(), 10));
    }

    Expression parseExpression() {
        // Bulk statements hold many lone operands, which need no parser.
        return words.size() == 1 ? new Column(words.getFirst().image) : parse(CCJSqlParser::Expression);
    }

    PlainSelect parseSelect() {
        return parse(CCJSqlParser::PlainSelect);
    }

    private <T> T parse(Rule<T> rule) {
        CCJSqlParser parser = new CCJSqlParser(new Feed()) {
            @Override
            public FeatureConfiguration getConfiguration() {
                return FEATURES;
            }
        };
        try {
            T tree = rule.parse(parser);
            if (parser.getNextToken().kind != CCJSqlParserConstants.EOF) {
                throw tokens().syntaxError("unexpected text", from);
            }
            return tree;
        } catch (ParseException e) {
            throw tokens().syntaxError("malformed clause", from);
        }
    }

    private final class Feed extends CCJSqlParserTokenManager {
        private int next;

        Feed() {
            super(null);
        }

        @Override
        public Token getNextToken() {
            return next < words.size() ? words.get(next++) : new Token(CCJSqlParserConstants.EOF, "");
        }
    }
}
