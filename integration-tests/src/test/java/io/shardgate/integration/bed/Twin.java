package io.shardgate.integration.bed;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** One session on the proxy and one on plain MySQL, which get the same statements and must give the same answers. */
public record Twin(Connection proxy, Connection reference) implements AutoCloseable {
    /** The statement succeeds on both sides with equal answers; rows may come in any order. */
    public Answer assertSame(String sql) {
        return assertSame(Sql.text(sql));
    }

    public Answer assertSameOrdered(String sql) {
        return assertSame(Sql.text(sql).ordered());
    }

    public Answer assertSame(Sql sql) {
        Answer answer = assertSameOutcome(sql);
        if (answer.failed()) {
            // Otherwise a misspelt test would pass on two equal syntax errors.
            throw new AssertionError("Both sides refuse " + sql + "\n  " + answer.failure());
        }
        return answer;
    }

    /** For a result that the proxy puts together itself: equal column names, rows in order, and no warnings. */
    public Answer assertSameRows(String sql) {
        Answer expected = AnswerReader.ask(reference, sql, Sql.text(sql));
        Answer actual = ask(sql);
        assertThat(actual.columnNames()).as(sql).isEqualTo(expected.columnNames());
        assertThat(actual.rows()).as(sql).isEqualTo(expected.rows());
        assertThat(actual.warnings()).as(sql).isEqualTo(expected.warnings());
        return actual;
    }

    /** {@link #assertSame} for each statement in turn. */
    public void assertAllSame(String... statements) {
        List.of(statements).forEach(this::assertSame);
    }

    /** The statement fails on both sides with this error number. Returns the proxy's error. */
    public Answer.Failure assertSameError(String sql, int number) {
        return assertSameError(Sql.text(sql), number);
    }

    public Answer.Failure assertSameError(Sql sql, int number) {
        Answer.Failure failure = assertSameOutcome(sql).failure();
        assertThat(failure.number()).as("%s: %s", sql, failure).isEqualTo(number);
        return failure;
    }

    /** Both sides answer alike, be it with success or with an error. Returns the proxy's answer. */
    public Answer assertSameOutcome(Sql sql) {
        Answer expected = askReference(sql);
        Answer actual = ask(sql);
        if (!actual.facts(sql.inOrder()).equals(expected.facts(sql.inOrder()))) {
            throw new AssertionError(Mismatch.describe(sql, actual, expected));
        }
        return actual;
    }

    /** The proxy refuses the statement as unsupported, and names the construct. MySQL isn't asked. */
    public void assertRefused(String sql, String construct) {
        Answer.Failure failure = ask(sql).failure();
        assertThat(failure.number()).as("%s: %s", sql, failure).isEqualTo(1235);
        assertThat(failure.message()).as(sql).containsIgnoringCase(construct);
    }

    /** Asks the proxy alone. */
    public Answer ask(String sql) {
        return ask(Sql.text(sql));
    }

    public Answer ask(Sql sql) {
        return AnswerReader.ask(proxy, sql.text(), sql);
    }

    public Answer askReference(Sql sql) {
        return AnswerReader.ask(reference, sql.referenceText(), sql);
    }

    /** What the proxy sends to shards for a statement. A write is rolled back, so no transaction may be open. */
    public List<ShardQuery> shardQueries(String sql) {
        ask("BEGIN").ok();
        Answer answer = ask("VEXPLAIN /*vt+ EXECUTE_DML_QUERIES */ QUERIES " + sql);
        ask("ROLLBACK").ok();
        return ShardQuery.listedIn(answer);
    }

    /** The sorted names of the shards that a statement reaches. */
    public List<String> shardsReached(String sql) {
        return shardQueries(sql).stream()
                .map(ShardQuery::shard)
                .distinct()
                .sorted()
                .toList();
    }

    @Override
    public void close() throws SQLException {
        try (reference) {
            proxy.close();
        }
    }
}
