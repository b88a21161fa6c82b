package io.shardgate.integration.bed;

import java.util.ArrayList;
import java.util.List;

/** All that a client learns from one request: a result for each of its statements, then the last one's warnings. */
public record Answer(List<Result> results, int warningCount, List<String> warnings) {
    public sealed interface Result {
        /** What has to agree with MySQL, as lines of text that a failure message can show side by side. */
        List<String> facts(boolean inOrder);
    }

    /** Cells are text: numbers and times bare, strings in single quotes, other bytes as 0x.., and NULL. */
    public record Rows(List<Column> columns, List<List<String>> rows) implements Result {
        @Override
        public List<String> facts(boolean inOrder) {
            List<String> lines = new ArrayList<>();
            rows.forEach(row -> lines.add("row " + String.join(", ", row)));
            if (!inOrder) {
                lines.sort(null);
            }
            lines.addAll(0, columns.stream().map(Column::toString).toList());
            return lines;
        }
    }

    public record Column(
            String schema,
            String table,
            String originalTable,
            String name,
            String originalName,
            String type,
            int collation,
            long length,
            int scale,
            boolean nullable) {}

    public record Ok(long affectedRows, long insertId, String info) implements Result {
        @Override
        public List<String> facts(boolean inOrder) {
            return List.of(toString());
        }
    }

    public record Failure(int number, String sqlState, String message) implements Result {
        /** The message is left out: it may quote a shard's version of the statement, or count a shard's rows. */
        @Override
        public List<String> facts(boolean inOrder) {
            return List.of("error " + number + " (" + sqlState + ")");
        }
    }

    public List<String> facts(boolean inOrder) {
        List<String> facts = new ArrayList<>();
        results.forEach(result -> facts.addAll(result.facts(inOrder)));
        facts.add(warningCount + " warnings " + warnings);
        return facts;
    }

    public boolean failed() {
        return results.getLast() instanceof Failure;
    }

    public List<List<String>> rows() {
        return last(Rows.class).rows();
    }

    /** One column's cells, with the quotes taken off strings. */
    public List<String> column(int index) {
        return rows().stream()
                .map(row -> row.get(index).replaceFirst("(?s)^'(.*)'$", "$1"))
                .toList();
    }

    public List<String> columnNames() {
        return last(Rows.class).columns().stream().map(Column::name).toList();
    }

    public Ok ok() {
        return last(Ok.class);
    }

    public Failure failure() {
        return last(Failure.class);
    }

    private <T extends Result> T last(Class<T> kind) {
        if (!kind.isInstance(results.getLast())) {
            throw new AssertionError("Expected " + kind.getSimpleName() + " but got " + results.getLast());
        }
        return kind.cast(results.getLast());
    }
}
