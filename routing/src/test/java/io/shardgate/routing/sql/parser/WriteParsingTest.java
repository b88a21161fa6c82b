package io.shardgate.routing.sql.parser;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WriteParsingTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM t\n\n\n\nWHERE id = 1",
                "DELETE FROM t\ngo\nWHERE id = 1",
                "DELETE FROM t /*!80000 WHERE id = 1 */"
            })
    void aDeleteKeepsItsWhere(String sql) {
        Outline outline = Outline.of(sql);

        assertThat(outline.text(((Dml.Delete) outline.statement()).where())).isEqualTo("WHERE id = 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a--1", "a\n/\n2", "(a)", "DEFAULT", "'a\\0\\'b'", "\"d\\\"e\""})
    void anUpdateKeepsItsWhere(String value) {
        Outline outline = Outline.of("UPDATE IGNORE (t) SET a = " + value + " WHERE id = 1");
        Dml.Update update = (Dml.Update) outline.statement();

        assertThat(update.ignore()).isTrue();
        assertThat(outline.text(update.assignments().getFirst().value())).isEqualTo(value);
        assertThat(outline.text(update.where())).isEqualTo("WHERE id = 1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE t.*, k.u FROM t JOIN k.u",
                "WITH c AS (SELECT 1) DELETE QUICK FROM t, k.u.* USING t JOIN k.u"
            })
    void readsTheTargetsOfADelete(String sql) {
        Outline outline = Outline.of(sql);
        Dml.Delete delete = (Dml.Delete) outline.statement();

        assertThat(delete.targets()).map(target -> outline.text(target.span())).containsExactly("t", "k.u");
        assertThat(outline.print(delete.from())).isEqualTo("<t INNER k.u>");
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            INSERT INTO t () VALUES () => ()|()|0
            REPLACE /*+ x */ LOW_PRIORITY t VALUE (1, DEFAULT), (2, ?) => |(1, DEFAULT), (2, ?)|0
            INSERT t PARTITION (p) (a, b) VALUES (1, 2), (NOW(), DEFAULT) => (a, b)|(1, 2), (NOW(), DEFAULT)|4
            """)
    void readsRows(String sql, String expected) {
        Outline outline = Outline.of(sql);
        Dml.Insert insert = (Dml.Insert) outline.statement();
        Dml.ValueRows rows = (Dml.ValueRows) insert.rows();

        assertThat(outline.text(insert.columnList()) + "|" + outline.text(rows.span()) + "|"
                        + rows.expressions().size())
                .isEqualTo(expected);
        assertThat(insert.replace()).isEqualTo(sql.startsWith("REPLACE"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"SELECT * FROM u JOIN w ON x", "(SELECT 1) UNION (SELECT 2)", "TABLE u", "VALUES ROW(1, DEFAULT)"
            })
    void readsAQueryUpToOnDuplicateKey(String query) {
        Outline outline = Outline.of("INSERT INTO t " + query + " ON DUPLICATE KEY UPDATE a = VALUES(a)");
        Dml.Insert insert = (Dml.Insert) outline.statement();

        assertThat(insert.columnList()).isEqualTo(Span.before(3));
        assertThat(outline.text(((Dml.QueryRows) insert.rows()).query().span())).isEqualTo(query);
        assertThat(insert.onDuplicate())
                .map(assignment -> outline.print(assignment.expr()))
                .containsExactly("VALUES[a]");
    }

    @Test
    void readsAnAssignedRowAndItsAlias() {
        Dml.Insert insert = (Dml.Insert)
                Outline.of("INSERT t SET a = 1, b := 2 AS n (x, y)").statement();

        assertThat(((Dml.AssignedRow) insert.rows()).assignments())
                .map(assignment -> assignment.column().name())
                .containsExactly("a", "b");
        assertThat(insert.rowAlias()).isEqualTo(new Dml.RowAlias(new Span(10, 17), "n", List.of("x", "y")));
    }

    @Test
    void readsDo() {
        Outline outline = Outline.of("DO SLEEP(0), 1");

        assertThat(((Dml.Evaluate) outline.statement()).expressions())
                .map(outline::print)
                .containsExactly("SLEEP[#0]", "#1");
    }
}
