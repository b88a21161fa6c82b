package io.shardgate.routing.sql.hints;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.routing.sql.hints.Hint.TableReference;
import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.Quoted;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.key.Value;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HintParserTest {
    @Test
    void readsMovesAndBlockNames() {
        assertThat(parse("mapjoin(a, shop.`b``c`@sel$2) BROADCAST(@q a b)Redistribute( order ) blockname(q)")
                        .ours())
                .containsExactly(
                        new Hint.Move(
                                "mapjoin(a, shop.`b``c`@sel$2)",
                                Hint.Move.Kind.MAPJOIN,
                                null,
                                List.of(table("a"), new TableReference("shop", "b`c", "sel$2"))),
                        new Hint.Move(
                                "BROADCAST(@q a b)", Hint.Move.Kind.BROADCAST, "q", List.of(table("a"), table("b"))),
                        new Hint.Move(
                                "Redistribute( order )", Hint.Move.Kind.REDISTRIBUTE, null, List.of(table("order"))),
                        new Hint.BlockName("blockname(q)", "q"));
    }

    @Test
    void readsTheSkewOfAJoin() {
        String text = "skew(@b (t1 t2@c) (c1 c2) ((1 'a')(-2.5 NULL)(1 'a')))";
        assertThat(parse(text).ours())
                .containsExactly(new Hint.Skew(
                        text,
                        "b",
                        List.of(table("t1"), new TableReference(null, "t2", "c")),
                        List.of("c1", "c2"),
                        List.of(List.of("1", "'a'"), List.of("-2.5", "NULL"))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            skew(t(a b))                | []
            skew(t(a)(11))              | [[11]]
            skew ( t ( a ) ( 1 7 ) )    | [[1], [7]]
            skew(t (a) ((1)(null)))     | [[1], [NULL]]
            skew(t (a b) (1 2 3 4))     | [[1, 2], [3, 4]]
            skew(t (a) ('é' 'x'')' '')) | [[_utf8mb4 x'c3a9'], [_utf8mb4 x'782729'], ['']]
            """)
    void readsValues(String text, String values) {
        assertThat(((Hint.Skew) parse(text).ours().getFirst()).values()).hasToString(values);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            MAPJOIN                                | expected '(' at the end
            MAPJOIN()                              | expected a table at )
            BROADCAST(a                            | expected ')' at the end
            blockname(a b)                         | expected ')' at b
            skew(t)                                | expected '(' at )
            skew(t (a, b))                         | separated by spaces
            skew(t (a+1))                          | expected a column's name
            skew(t (a A))                          | named twice
            skew(t (a b) (1 2 3))                  | multiple of the 2 columns
            skew(t (a b) ((1)(2)))                 | multiple of the 2 columns
            skew(t (a) ("x"))                      | single quotes
            skew(t (a) ('1'::int))                 | single quotes
            skew(t (a) (CAST(1 AS CHAR)))          | at CAST
            skew(t (a) (1e999))                    | out of range
            skew(t (a) (1 2 3 4 5 6 7 8 9 10 11))  | at most 10 groups
            """)
    void saysWhyAHintIsMalformed(String text, String reason) {
        HintComment comment = parse(text);
        assertThat(comment.ours()).singleElement().isInstanceOfSatisfying(Hint.Malformed.class, hint -> {
            assertThat(hint.text()).isEqualTo(text);
            assertThat(hint.reason()).contains(reason);
        });
        assertThat(comment.forMysql()).isEmpty();
    }

    @Test
    void leavesMysqlItsOwnHints() {
        assertThat(parse("MAPJOIN(a), BKA(skew) skew(t) SET_VAR(sql_mode = 'skew(')")
                        .forMysql())
                .isEqualTo("/*+ BKA(skew) SET_VAR(sql_mode = 'skew(') */");
        assertThat(parse("NO_ICP(t)")).isEqualTo(new HintComment(List.of(), "/*+ NO_ICP(t) */"));
    }

    @Property(seed = "1", tries = 300)
    void aStringKeepsItsValue(@ForAll("texts") String value, @ForAll boolean noBackslashEscapes) {
        Dialect dialect = Dialect.DEFAULT.withSqlMode(noBackslashEscapes ? "NO_BACKSLASH_ESCAPES" : "");
        String hint = "SELECT /*+ skew(t (c) (" + new String(Quoted.string(value, dialect), UTF_8) + ")) */ 1";
        String literal = ((Hint.Skew)
                        HintParser.parse(Lexer.lex(hint, dialect), 1).ours().getFirst())
                .values()
                .getFirst()
                .getFirst();
        Tokens tokens = Lexer.lex(literal, Dialect.DEFAULT.withCharset(MysqlCharset.GBK));
        assertThat(literal).matches("[ -~]*");
        assertThat(Constants.read(tokens, 0, tokens.count(), position -> new Value.Opaque()))
                .isInstanceOfSatisfying(
                        Value.Text.class, text -> assertThat(text.bytes()).isEqualTo(value.getBytes(UTF_8)));
    }

    @Property(seed = "1", tries = 2000)
    void whateverIsLeftIsOneComment(@ForAll("scraps") List<String> scraps) {
        String left = parse(String.join("", scraps).replace("*/", "")).forMysql();
        assertThat(Lexer.lex("SELECT " + left + " 1", Dialect.DEFAULT).count()).isEqualTo(left.isEmpty() ? 2 : 3);
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.strings().withChars("ab '\"`\\()#-;é表\n\0%").ofMaxLength(8);
    }

    @Provide
    Arbitrary<List<String>> scraps() {
        return Arbitraries.of(
                        "skew",
                        "MAPJOIN(a)",
                        "BKA",
                        "(",
                        ")",
                        " ",
                        "t",
                        "1",
                        "'",
                        "`",
                        "\\",
                        "@",
                        ".",
                        ",",
                        " * ",
                        "/",
                        "-")
                .list()
                .ofMaxSize(14);
    }

    private static HintComment parse(String hints) {
        return HintParser.parse(Lexer.lex("SELECT /*+ " + hints + " */ 1", Dialect.DEFAULT), 1);
    }

    private static TableReference table(String name) {
        return new TableReference(null, name, null);
    }
}
