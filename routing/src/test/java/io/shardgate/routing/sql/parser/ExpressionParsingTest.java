package io.shardgate.routing.sql.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionParsingTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '§', textBlock = """
            id = 1 || b => Or[EQUAL[id #1] b]
            a = 1 || b = 2 => Or[EQUAL[a #1] EQUAL[b #2]]
            a && b AND c => And[a b c]
            a OR b XOR c => Or[a Other[b c]]
            a XOR b AND c XOR d => Other[a And[b c] d]
            (a OR b) AND (c) => And[Or[a b] c]
            !a = 1 => EQUAL[Other[a] #1]
            NOT a = 1 AND b => And[Other[EQUAL[a #1]] b]
            NOT NOT NOT a IN (b) OR c => Or[Other[In[a Row[b]]] c]
            a = 1 | 2 & 3 << 4 + 5 * 6 ^ 7 => EQUAL[a Other[#1 #2 #3 #4 #5 #6 #7]]
            a MOD b DIV c => Other[a b c]
            a = - -1 => EQUAL[a Other[#-1]]
            a--1 => Other[a #-1]
            1 MEMBER OF (j) AND id = 1 => And[Other[#1 j] EQUAL[id #1]]
            EXISTS (SELECT 1) + 1 => Other[Other[EXISTS[]] #1]
            j->'$.a' + 1 => Other[Other[j #'$.a'] #1]
            j->>'$.a' = 1 AND id = 1 => And[EQUAL[Other[j #'$.a'] #1] EQUAL[id #1]]
            @b := a OR b => Other[@b Or[a b]]
            id = @b := 1 AND c => EQUAL[id Other[@b And[#1 c]]]
            a AND @x := b IN (1) IN (2) OR c => Or[And[a In[Other[@x In[b #(1)]] #(2)]] c]
            a AND @x := b LIKE c + 1 OR d => Or[And[a Other[Other[@x Like[b c]] #1]] d]
            a = b = 1 => Other[a b #1]
            a = 1 IS TRUE => Other[a #1]
            a = 1 IS NULL => Other[a #1]
            a IN (1) = 0 => Other[a #(1) #0]
            a = b IN (c) => Other[a b Row[c]]
            a BETWEEN 1 AND 2 AND b => And[Between[a #1 #2] b]
            a NOT BETWEEN 1 AND 2 OR b IS NOT NULL => Or[NotBetween[a #1 #2] IsNotNull[b]]
            a BETWEEN 1 AND b BETWEEN 2 AND 3 => Other[a #1 b #2 #3]
            a LIKE 'x' AND b NOT LIKE 'y' AND c LIKE d ESCAPE '!' => And[Like[a #'x'] Other[b #'y'] Other[c d #'!']]
            a SOUNDS LIKE b OR a REGEXP c => Or[Other[a b] Other[a c]]
            BINARY a = 'x' COLLATE utf8mb4_bin => EQUAL[Other[a] Other[#'x']]
            a <=> b AND a != b AND a <= b => And[NULL_SAFE_EQUAL[a b] NOT_EQUAL[a b] LESS_OR_EQUAL[a b]]
            a = ANY (SELECT 1) => Other[a SET[]]
            a NOT IN ((SELECT 1)) => NotIn[a SET[]]
            a IN ((SELECT 1), 2) => In[a Row[SCALAR[] #2]]
            (a, b) IN ((1, 2), (3, ?)) => In[Row[a b] #((1, 2), (3, ?))]
            INTERVAL 1 DAY + d = e AND f => And[Other[Other[#1] EQUAL[d e]] f]
            d + INTERVAL (1) DAY + e = f => EQUAL[Other[d Other[#1] e] f]
            INTERVAL(a, 1) => INTERVAL[a #1]
            CASE a WHEN 1 THEN b > 1 ELSE end END => Other[a #1 GREATER[b #1] end]
            CONVERT(a, CHAR) => CONVERT[a]
            CONVERT('1', SIGNED) => CONVERT[#'1']
            CAST(a AS CHAR(3) CHARSET latin1) => CAST[a]
            JSON_OBJECT(f(x), 1) => JSON_OBJECT[F[x] #1]
            JSON_VALUE(j, '$' RETURNING SIGNED NULL ON EMPTY) => JSON_VALUE[j #'$']
            TIMESTAMPDIFF(DAY, a, EXTRACT(YEAR FROM b)) => TIMESTAMPDIFF[a EXTRACT[b]]
            TRIM(LEADING a FROM SUBSTRING(b FROM 1 FOR c)) => TRIM[a SUBSTRING[b #1 c]]
            表(REPLACE(a, b, c)) => 表[REPLACE[a b c]]
            POSITION(a IN (b)) => POSITION[a b]
            GROUP_CONCAT(DISTINCT a ORDER BY b DESC SEPARATOR '-') => GROUP_CONCAT[a b #'-']
            MATCH (a, b) AGAINST (? IN BOOLEAN MODE) => MATCH[a b #?]
            COUNT(*) OVER (w PARTITION BY a ORDER BY b ROWS 1 PRECEDING) => COUNT[a b]
            CURRENT_USER = UTC_TIMESTAMP => EQUAL[CURRENT_USER[] UTC_TIMESTAMP[]]
            (0b01, b'01', _binary 0x41, 'a' 'b') => Row[#0b01 #b'01' #_binary 0x41 #'a' 'b']
            (@'x', @@session.y, t.1a, {d '2020-01-01'}) => Row[@'x' @@session.y t.1a Other[#'2020-01-01']]
            """)
    void bindsAsMysqlDoes(String expression, String expected) {
        Outline outline = Outline.of("SELECT " + expression);

        assertThat(outline.print(outline.firstItem())).isEqualTo(expected);
        assertThat(outline.text(outline.firstItem().span())).isEqualTo(expression);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '§', textBlock = """
            PIPES_AS_CONCAT => @x := a IS NULL || b => Other[Other[@x IsNull[a]] b]
            PIPES_AS_CONCAT => id = 1 || b => EQUAL[id Other[#1 b]]
            HIGH_NOT_PRECEDENCE => NOT a BETWEEN 1 AND 2 => Between[Other[a] #1 #2]
            HIGH_NOT_PRECEDENCE => a NOT IN (NOT b) => NotIn[a Row[Other[b]]]
            ANSI => "a" = 'b' => EQUAL["a" #'b']
            TRADITIONAL => "a" = 'b' => EQUAL[#"a" #'b']
            """)
    void followsTheSqlMode(String sqlMode, String expression, String expected) {
        Outline outline = Outline.of("SELECT " + expression, Dialect.DEFAULT.withSqlMode(sqlMode));

        assertThat(outline.print(outline.firstItem())).isEqualTo(expected);
    }

    @Test
    void parenthesesBelongToTheParent() {
        Outline outline = Outline.of("SELECT (((a) = (1))) AS x");

        assertThat(outline.text(outline.select().items().getFirst().span())).isEqualTo("(((a) = (1))) AS x");
        assertThat(outline.text(outline.firstItem().span())).isEqualTo("(a) = (1)");
        assertThat(outline.print(outline.firstItem())).isEqualTo("EQUAL[a #1]");
    }

    @Test
    void aQuotedDotDoesNotSplitAName() {
        assertThat(Outline.of("SELECT k.`t``u`.`x.y`").firstItem())
                .isEqualTo(new Expr.Column(new Span(1, 6), "k", "t`u", "x.y"));
    }

    @ParameterizedTest
    @ValueSource(strings = {" OR a = 1", " AND a IN (b)", " + a", " XOR a"})
    void longChainsStayFlat(String link) {
        assertThat(Outline.of("SELECT a" + link.repeat(10_000)).firstItem().children())
                .hasSize(10_001);
    }

    @ParameterizedTest
    @CsvSource({"(, )", "f(, )", "(SELECT, )", "CASE WHEN a THEN, END", "@a :=, ''", "INTERVAL 1 DAY +, ''"})
    void nestingIsBounded(String opening, String closing) throws Exception {
        Function<Integer, String> nested =
                depth -> "SELECT " + (opening + " ").repeat(depth) + "1" + (" " + closing).repeat(depth);

        FutureTask<Boolean> checks = new FutureTask<>(() -> {
            assertThat(Outline.of(nested.apply(Lexer.MAX_DEPTH)).select().items())
                    .hasSize(1);
            assertThatThrownBy(() -> Outline.of(nested.apply(100_000)))
                    .isInstanceOf(SqlError.class)
                    .hasMessageContaining("levels of nesting");
            return true;
        });
        // The deepest subquery takes about 1 MB of stack, a little more or less as the JIT compiles the parser.
        new Thread(null, checks, "deep-parse", 4 << 20).start();
        checks.get();
    }
}
