package io.shardgate.routing.sql.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Keywords;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import net.sf.jsqlparser.parser.CCJSqlParserConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueryParsingTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            t, u RIGHT JOIN w ON x => <t INNER <u RIGHT w ON x>>
            t LEFT JOIN u JOIN w ON x ON y => <t LEFT <u INNER w ON x> ON y>
            t LEFT JOIN u JOIN w USING (a) ON y => <t LEFT <u INNER w [a]> ON y>
            t JOIN u ON x LEFT OUTER JOIN w ON (y) => <<t INNER u ON x> LEFT w ON (y)>
            t CROSS JOIN u RIGHT JOIN w ON x => <<t INNER u> RIGHT w ON x>
            t JOIN (u RIGHT JOIN w ON x) => <t INNER <u RIGHT w ON x>>
            t JOIN u NATURAL LEFT JOIN w => <<t INNER u> NATURAL LEFT w>
            t STRAIGHT_JOIN u NATURAL JOIN w ON x => <t INNER <u NATURAL INNER w> ON x>
            ((SELECT 1) d, u) JOIN LATERAL (TABLE v) e (a) => <<(SELECT 1) d INNER u> INNER LATERAL (TABLE v) e (a)>
            t, { OJ u LEFT JOIN w ON x } => <t INNER <u LEFT w ON x>>
            """)
    void nestsJoinsAsMysqlDoes(String from, String expected) {
        Outline outline = Outline.of("SELECT * FROM " + from + " WHERE z");

        assertThat(outline.print(outline.from())).isEqualTo(expected);
        assertThat(outline.text(outline.from().span())).isEqualTo(from);
    }

    @Test
    void intersectBindsFirstAndTrailingClausesBelongToTheWhole() {
        Outline outline =
                Outline.of("SELECT 1 UNION ALL TABLE t INTERSECT VALUES ROW(3) EXCEPT SELECT 4 LIMIT 5, ? FOR UPDATE");

        assertThat(outline.print(outline.query().body()))
                .isEqualTo("<<SELECT 1 UNION ALL <TABLE t INTERSECT VALUES ROW(3)>> EXCEPT SELECT 4>");
        assertThat(outline.query().limit()).isEqualTo(new Query.Limit(new Span(15, 19), 18, 16));
        assertThat(outline.query().locking()).hasSize(1);
    }

    @Test
    void readsEveryClause() {
        String sql =
                "WITH RECURSIVE c (x) AS (SELECT 1) SELECT /*+ MAPJOIN(c) */ SQL_NO_CACHE DISTINCTROW HIGH_PRIORITY a 'b', k.t.* FROM c"
                        + " WHERE (d) GROUP BY e, f WITH ROLLUP HAVING g WINDOW w AS (v ORDER BY h) ORDER BY (i) DESC, j LIMIT 1 OFFSET 2"
                        + " FOR UPDATE OF c SKIP LOCKED LOCK IN SHARE MODE";
        Outline outline = Outline.of(sql);
        Query query = outline.query();
        Query.Select select = outline.select();

        assertThat(outline.text(query.span())).isEqualTo(sql);
        assertThat(query.with()).map(table -> outline.text(table.span())).containsExactly("c (x) AS (SELECT 1)");
        assertThat(select.options()).containsExactly("SQL_NO_CACHE", "DISTINCT", "HIGH_PRIORITY");
        assertThat(select.items())
                .map(item -> outline.print(item.expr()) + " " + item.alias())
                .containsExactly("a b", "k.t.* null");
        assertThat(outline.text(select.where())).isEqualTo("WHERE (d)");
        assertThat(select.groupBy()).map(outline::print).containsExactly("e", "f");
        assertThat(select.rollup()).isTrue();
        assertThat(outline.text(select.having())).isEqualTo("HAVING g");
        assertThat(select.windows().getFirst().window().base()).isEqualTo("v");
        assertThat(query.orderBy())
                .map(order -> outline.text(order.span()) + " " + order.descending())
                .containsExactly("(i) DESC true", "j false");
        assertThat(query.locking())
                .map(lock -> lock.locking().sql() + " " + lock.of())
                .containsExactly("FOR UPDATE SKIP LOCKED [c]", "FOR SHARE []");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT a, b INTO @x, @y FROM t",
                "SELECT a, b FROM t INTO @x, @y FOR SHARE",
                "SELECT a, b FROM t FOR SHARE INTO @x, @y"
            })
    void findsIntoWhereverItStands(String sql) {
        Outline outline = Outline.of(sql);
        Dml.Into into = Objects.requireNonNull(((Dml.Read) outline.statement()).into());

        assertThat(outline.text(into.span())).isEqualTo("INTO @x, @y");
        assertThat(into.variables()).hasSize(2);
    }

    @Test
    void dualIsNoSource() {
        assertThat(Outline.of("SELECT 1 FROM DUAL WHERE a").select().from()).isNull();
    }

    @Test
    void listsNestedJsonTableColumns() {
        Outline outline = Outline.of("SELECT * FROM JSON_TABLE(j, '$' COLUMNS (a FOR ORDINALITY,"
                + " NESTED PATH '$' COLUMNS (b DECIMAL(3, 1) EXISTS PATH '$'))) AS x");

        assertThat(((Source.TableFunction) outline.from()).columns()).containsExactly("a", "b");
    }

    @Test
    void separatesPartitionsAliasAndHints() {
        Outline outline =
                Outline.of("SELECT * FROM k.t PARTITION (p0) AS x USE VINDEX (a, `b`) IGNORE KEY FOR JOIN (PRIMARY)"
                        + " IGNORE VINDEX () USE INDEX () USE VINDEX (binary)");
        Source.Table table = (Source.Table) outline.from();

        assertThat(table.name()).isEqualTo(new QualifiedName(new Span(3, 6), "k", "t"));
        assertThat(outline.text(table.partitions())).isEqualTo("PARTITION (p0)");
        assertThat(table.alias()).isEqualTo("x");

        assertThat(table.vindexHints())
                .map(hint -> hint.ignore() + " " + hint.vindexes())
                .containsExactly("false [a, b]", "true []", "false [binary]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT * FROM %s WHERE a", "UPDATE %s SET a = 1", "DELETE FROM %s WHERE a"})
    void aReservedWordBeforeAVindexHintIsATable(String template) {
        Outline outline = Outline.of(template.replace("%s", "order IGNORE VINDEX (v)"));
        Source.Table table = (Source.Table)
                switch (outline.statement()) {
                    case Dml.Update update -> update.from();
                    case Dml.Delete delete -> delete.from();
                    default -> outline.from();
                };

        assertThat(table.exposedName()).isEqualTo("order");
        assertThat(table.vindexHints()).map(hint -> outline.text(hint.span())).containsExactly("IGNORE VINDEX (v)");
    }

    /** Every word that JSqlParser knows, such as number, uuid, sample or final, is a name unless MySQL reserves it. */
    @Test
    void otherDialectsKeywordsAreNames() {
        List<String> names = Stream.concat(
                        Stream.of(
                                "number",
                                "uuid",
                                "output",
                                "sample",
                                "settings",
                                "statement",
                                "script",
                                "errors",
                                "final",
                                "full",
                                "current",
                                "unknown"),
                        Arrays.stream(CCJSqlParserConstants.tokenImage)
                                .map(image -> image.replaceAll("^<K_|[\">]", "")))
                .filter(word ->
                        word.matches("[A-Za-z][A-Za-z_]*") && !Keywords.isReserved(word) && !word.startsWith("SQL_"))
                .toList();

        assertThat(names).hasSizeGreaterThan(200).allSatisfy(name -> {
            Outline outline = Outline.of("SELECT x x FROM x x WHERE x = x.x ORDER BY x".replace("x", name));
            assertThat(outline.print(outline.firstItem())).isEqualTo(name);
            assertThat(((Source.Table) outline.from()).alias()).isEqualTo(name);
        });
    }

    @Test
    void parsesInsideOtherStatements() {
        Tokens view = Lexer.lex("CREATE VIEW v AS SELECT a FROM t WITH CHECK OPTION", Dialect.DEFAULT);

        assertThat(DmlParser.parseQuery(view, 4, 8).span()).isEqualTo(new Span(4, 8));
        assertThat(DmlParser.parse(Lexer.lex("EXPLAIN DELETE FROM t", Dialect.DEFAULT), 1))
                .isInstanceOf(Dml.Delete.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT",
                "SELECT a FROM",
                "SELECT a b c",
                "SELECT (a",
                "SELECT a // b",
                "SELECT a /* /* */ */ + 1",
                "SELECT a NOT b",
                "SELECT * FROM order",
                "SELECT * FROM t ON x",
                "SELECT * FROM t, u ON x",
                "SELECT * FROM t LEFT JOIN u",
                "SELECT * FROM t NATURAL JOIN u ON x",
                "SELECT * FROM t FORCE VINDEX (v)",
                "SELECT 1 LIMIT -1",
                "SELECT 1 LIMIT 1 UNION SELECT 2",
                "SELECT 1 INTO @a UNION SELECT 2",
                "SELECT (SELECT 1 INTO @a)",
                "DELETE FROM t WHERE",
                "DELETE FROM t x y WHERE id = 1",
                "UPDATE t SET a = 1 LIMIT 1, 2",
                "INSERT INTO t VALUES (1),"
            })
    void refusesWhatItCannotReadInFull(String sql) {
        assertThatThrownBy(() -> Outline.of(sql))
                .isInstanceOfSatisfying(
                        SqlError.class, error -> assertThat(error.code()).isEqualTo(1064))
                .hasMessageContaining("near '");
    }
}
