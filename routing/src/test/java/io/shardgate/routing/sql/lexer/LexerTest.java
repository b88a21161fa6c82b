package io.shardgate.routing.sql.lexer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LexerTest {
    private static Tokens lex(String sql) {
        return Lexer.lex(sql, Dialect.DEFAULT);
    }

    private static String print(Tokens tokens) {
        return IntStream.range(0, tokens.count())
                .mapToObj(i -> tokens.kind(i) == TokenKind.WORD || tokens.kind(i) == TokenKind.SYMBOL
                        ? tokens.text(i, i + 1)
                        : tokens.kind(i) + ":" + tokens.text(i, i + 1))
                .collect(Collectors.joining(" "));
    }

    private static String statement(Tokens tokens) {
        return tokens.dialect().charset().decode(tokens.text(), tokens.textStart(), tokens.textEnd());
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '§', textBlock = """
            a--1 -- b => a - - INTEGER:1
            a // b # c => a / / b
            a /* /* */ b => a b
            1 1. .5 1e3 1.e-3 1e 1a 1e1e => INTEGER:1 DECIMAL:1. DECIMAL:.5 FLOAT:1e3 FLOAT:1.e-3 1e 1a FLOAT:1e1 e
            0x41 0X41 0xg x'' 0b1 0b2 B'1' => HEX:0x41 0X41 0xg HEX:x'' BITS:0b1 0b2 BITS:B'1'
            t.1e3 select.from a .5 => IDENTIFIER:t . IDENTIFIER:1e3 IDENTIFIER:select . IDENTIFIER:from a DECIMAL:.5
            _utf8 'a''b' _other n'c' => INTRODUCER:_utf8 STRING:'a''b' _other NATIONAL_STRING:n'c'
            `a\\` "b\\"" => QUOTED_IDENTIFIER:`a\\` STRING:"b\\""
            @a.b @'c' @@global.`d` => USER_VARIABLE:@a.b USER_VARIABLE:@'c' SYSTEM_VARIABLE:@@global.`d`
            a<=>b<>c->>d:=e||?<<f => a <=> b <> c ->> d := e || PARAMETER:? << f
            $a $t$ ; ' $t$ => $a DOLLAR_STRING:$t$ ; ' $t$
            select /*+ a */ /*+ b */ 1 /*+ c */ => select HINT:/*+ a */ INTEGER:1
            select /* a */ /*+ b */ c => select c
            a IN (1, -2.0, _binary 'x', NULL, ?) => a IN CONSTANT_LIST:(1, -2.0, _binary 'x', NULL, ?)
            a IN ((1, 2), (3, 4)) => a IN CONSTANT_LIST:((1, 2), (3, 4))
            a IN ((?, ?), (?)) => a IN ( ( PARAMETER:? , PARAMETER:? ) , ( PARAMETER:? ) )
            a IN (1, b) => a IN ( INTEGER:1 , b )
            insert value () value (), (1, DEFAULT) AS n => insert value ( ) value CONSTANT_ROWS:(), (1, DEFAULT) AS n
            explain replace t values (1) => explain replace t values CONSTANT_ROWS:(1)
            insert t values (1), (a) => insert t values ( INTEGER:1 ) , ( a )
            insert t select value (1) => insert t select value ( INTEGER:1 )
            """)
    void splitsAsMysqlDoes(String sql, String expected) {
        assertThat(print(lex(sql))).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '§', textBlock = """
            /* a */ 1 /*!80000 + 2 */ + 3 => /* a */ 1  + 2  + 3
            1/*!+2*/+3 => 1+2 +3
            1/*!99999 ' /* b */ */+3 => 1+3
            1/*!080400 +'*/'*/+3 => 1 +'*/' +3
            a/*!b*/c => a/**/b/**/c
            1-/*!-*/ 2 => 1-/**/-/**/ 2
            """)
    void resolvesVersionedComments(String sql, String expected) {
        assertThat(statement(lex(sql))).isEqualTo(expected);
    }

    @Test
    void findsTheNextStatementInTheOriginalBytes() {
        byte[] bytes = "xx a /*! ';' */ ;  b -- c\n; ;".getBytes(StandardCharsets.US_ASCII);
        Tokens first = Lexer.lex(bytes, 2, bytes.length, Dialect.DEFAULT);
        Tokens second = Lexer.lex(bytes, first.nextStatement(), bytes.length, Dialect.DEFAULT);

        assertThat(print(first)).isEqualTo("a STRING:';'");
        assertThat(statement(second)).isEqualTo("b -- c");
        assertThat(second.text()).isSameAs(bytes);
        assertThat(second.nextStatement()).isEqualTo(-1);
        assertThat(lex("a; -- b").nextStatement()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'a",
                "'a\\'",
                "`a",
                "a /* b",
                "a /*! b",
                "/*! a; b */",
                "x'1'",
                "b'2'",
                "1.e",
                "a)",
                "a\0b",
                "; a",
                "$$a"
            })
    void refusesMalformedText(String sql) {
        assertThatThrownBy(() -> lex(sql))
                .isInstanceOfSatisfying(
                        SqlError.class, error -> assertThat(error.code()).isEqualTo(1064));
    }

    @ParameterizedTest
    @CsvSource({"GBK, bf", "GB18030, 81", "BIG5, a5", "SJIS, 95", "CP932, 95"})
    void aSecondByteIsNeitherBackslashNorBacktick(MysqlCharset charset, String lead) {
        byte[] sql = HexFormat.of().parseHex("27" + lead + "5c27" + "60" + lead + "6060" + lead + "60");
        Tokens tokens = Lexer.lex(sql, 0, sql.length, Dialect.DEFAULT.withCharset(charset));

        assertThat(IntStream.range(0, tokens.count()).map(tokens::end)).containsExactly(4, 8, 10);
    }

    @Test
    void countsParametersInsideFoldedTokens() {
        Tokens tokens = lex("? IN (1, ?, ?) AND ?");

        assertThat(tokens.parameterCount()).isEqualTo(4);
        assertThat(tokens.parametersBefore(4)).isEqualTo(3);
        assertThat(print(tokens.unfold(2))).isEqualTo("( INTEGER:1 , PARAMETER:? , PARAMETER:? )");
        assertThat(tokens.unfold(2).parametersBefore(5)).isEqualTo(2);
    }

    @Test
    void aBulkInsertIsAFewTokens() {
        Tokens tokens = lex("INSERT INTO t VALUES (0, '')" + ", (1, 'a')".repeat(100_000));

        assertThat(tokens.count()).isEqualTo(5);
        assertThat(tokens.unfold(4).count()).isEqualTo(600_005);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " | ", quoteCharacter = '§', textBlock = """
            true | select a from t where b = 1 and c like 'x' | select  a /* c */ from t where b=22 and c like "y"
            true | select a in (1) | select a in ('x', 2)
            true | select a order by f(b, 1) limit 1, 2 | select a order by f(b, 2) limit 3, 4
            false | select 1 | select '1'
            false | select a b | select ab
            false | select /*+ a */ 1 | select /*+ b */ 1
            false | select a, b order by 1 | select a, b order by 2
            false | select a, b order by (select c limit 1), (1) | select a, b order by (select c limit 1), (2)
            false | select a, b group by rollup (a, 1) | select a, b group by rollup (a, 2)
            false | select a 'x' | select a 'y'
            false | select j->'$' 'x' | select j->'$' 'y'
            """)
    void shapesIgnoreValuesButNotNames(boolean same, String left, String right) {
        assertThat(new HashSet<>(List.of(lex(left).shape(), lex(right).shape())))
                .hasSize(same ? 1 : 2);
    }

    @Test
    void shapesDifferBetweenDialects() {
        assertThat(Lexer.lex("a || b", Dialect.DEFAULT.withSqlMode("ansi")).shape())
                .isNotEqualTo(lex("a || b").shape());
    }

    @Test
    void aCursorReadsStatementHeads() {
        TokenCursor cursor = new TokenCursor(lex("drop table k.`t` (a, f(b, c)) x"));

        assertThat(cursor.accept("DROP", "VIEW")).isFalse();
        cursor.expect("DROP", "TABLE");
        assertThat(cursor.qualifiedName()).isEqualTo(new QualifiedName(new Span(2, 5), "k", "t"));
        assertThat(new TokenCursor(cursor.tokens(), cursor.skipParentheses()).splitAtCommas())
                .containsExactly(new Span(6, 7), new Span(8, 14));
        assertThatThrownBy(cursor::expectEnd).hasMessageEndingWith("near 'x' at line 1");
    }

    @Test
    void knowsCollationsById() {
        assertThat(MysqlCollation.byId(255))
                .contains(new MysqlCollation(255, "utf8mb4_0900_ai_ci", MysqlCharset.UTF8MB4));
        assertThat(MysqlCollation.named("UTF8_bin").map(MysqlCollation::id)).contains(83);
        assertThat(MysqlCollation.byId(0)).isEmpty();
    }
}
