package io.shardgate.integration.tpch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One of the 22 queries, as the generator's library spells it. {@code setUp} creates the view that one of them reads.
 */
record TpchQuery(int number, List<String> setUp, String sql) {
    static final int COUNT = 22;

    record Result(List<String> names, List<List<String>> rows, double seconds) {}

    static TpchQuery read(int number) throws IOException {
        try (InputStream file = TpchTable.class.getResourceAsStream("queries/q" + number + ".sql")) {
            String text = new String(requireNonNull(file).readAllBytes(), UTF_8)
                    .replaceAll("--.*", "")
                    // MySQL has no typed decimal literal.
                    .replaceAll("decimal '([0-9.]+)'", "$1");
            List<String> statements =
                    Stream.of(text.strip().split(";")).map(String::strip).toList();
            return new TpchQuery(number, statements.subList(0, statements.size() - 1), statements.getLast());
        }
    }

    static Result run(Connection connection, String sql) throws SQLException {
        long start = System.nanoTime();
        try (Statement statement = connection.createStatement()) {
            // The driver's executeQuery refuses VEXPLAIN, which it doesn't know to return rows.
            statement.execute(sql);
            ResultSet result = statement.getResultSet();
            double seconds = (System.nanoTime() - start) / 1e9;
            List<String> names = new ArrayList<>();
            for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                names.add(result.getMetaData().getColumnLabel(column));
            }
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int column = 1; column <= names.size(); column++) {
                    row.add(Objects.requireNonNullElse(result.getString(column), "NULL"));
                }
                rows.add(row);
            }
            return new Result(names, rows, seconds);
        }
    }

    /** The same names and rows, in the same order but for rows that tie in the ORDER BY. */
    boolean agree(Result first, Result second) {
        return first.names().equals(second.names())
                && sortKeys(first).equals(sortKeys(second))
                && counted(first).equals(counted(second));
    }

    private List<List<String>> sortKeys(Result result) {
        int orderBy = sql.lastIndexOf("ORDER BY");
        List<Integer> positions = Pattern.compile("\\W+")
                .splitAsStream(orderBy < 0 ? "" : sql.substring(orderBy))
                .map(result.names()::indexOf)
                .filter(position -> position >= 0)
                .toList();
        return result.rows().stream()
                .map(row -> positions.stream().map(row::get).toList())
                .toList();
    }

    private static Map<List<String>, Long> counted(Result result) {
        return result.rows().stream().collect(Collectors.groupingBy(row -> row, Collectors.counting()));
    }
}
