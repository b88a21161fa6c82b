package io.shardgate.integration.bed;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.MysqlType;
import com.mysql.cj.NativeSession;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.StatementImpl;
import com.mysql.cj.jdbc.result.ResultSetMetaData;
import com.mysql.cj.protocol.Resultset;
import com.mysql.cj.result.Field;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Sends a statement and records its answer. Uses Connector/J's own classes where JDBC would blur what was sent. */
final class AnswerReader {
    private static final Set<MysqlType> TEMPORAL =
            Set.of(MysqlType.YEAR, MysqlType.DATE, MysqlType.TIME, MysqlType.DATETIME, MysqlType.TIMESTAMP);

    private AnswerReader() {}

    static Answer ask(Connection connection, String text, Sql how) {
        List<Answer.Result> results = new ArrayList<>();
        int warningCount;
        try (Statement statement = how.prepared() ? connection.prepareStatement(text) : connection.createStatement()) {
            boolean hasRows = execute(statement, text, how.parameters());
            warningCount = warningCount(connection);
            while (hasRows || statement.getUpdateCount() != -1) {
                results.add(hasRows ? rows(statement.getResultSet(), how.prepared()) : ok(statement));
                hasRows = statement.getMoreResults();
            }
        } catch (SQLException e) {
            results.add(new Answer.Failure(e.getErrorCode(), e.getSQLState(), e.getMessage()));
            return new Answer(results, 0, List.of());
        }
        return new Answer(results, warningCount, warningCount == 0 ? List.of() : warnings(connection));
    }

    private static boolean execute(Statement statement, String text, List<Object> parameters) throws SQLException {
        if (statement instanceof PreparedStatement prepared) {
            for (int i = 0; i < parameters.size(); i++) {
                prepared.setObject(i + 1, parameters.get(i));
            }
            return prepared.execute();
        }
        statement.setEscapeProcessing(false);
        return statement.execute(text);
    }

    private static int warningCount(Connection connection) throws SQLException {
        return ((NativeSession) connection.unwrap(JdbcConnection.class).getSession())
                .getProtocol()
                .getWarningCount();
    }

    private static List<String> warnings(Connection connection) {
        List<String> warnings = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SHOW WARNINGS")) {
            while (rows.next()) {
                warnings.add(rows.getString("Level") + " " + rows.getInt("Code"));
            }
        } catch (SQLException e) {
            warnings.add("SHOW WARNINGS failed: " + e.getMessage());
        }
        warnings.sort(null);
        return warnings;
    }

    private static Answer.Ok ok(Statement statement) throws SQLException {
        Resultset packet = statement.unwrap(StatementImpl.class).getResultSetInternal();
        return new Answer.Ok(
                packet.getUpdateCount(), packet.getUpdateID(), Objects.requireNonNullElse(packet.getServerInfo(), ""));
    }

    private static Answer.Rows rows(ResultSet results, boolean binary) throws SQLException {
        Field[] fields = results.getMetaData().unwrap(ResultSetMetaData.class).getFields();
        List<List<String>> rows = new ArrayList<>();
        while (results.next()) {
            List<String> row = new ArrayList<>();
            for (int i = 0; i < fields.length; i++) {
                row.add(cell(results, i + 1, fields[i], binary));
            }
            rows.add(row);
        }
        return new Answer.Rows(Arrays.stream(fields).map(AnswerReader::column).toList(), rows);
    }

    private static Answer.Column column(Field field) {
        return new Answer.Column(
                field.getDatabaseName(),
                field.getTableName(),
                field.getOriginalTableName(),
                field.getName(),
                field.getOriginalName(),
                field.getMysqlType() + "/" + field.getMysqlTypeId(),
                field.getCollationIndex(),
                field.getLength(),
                field.getDecimals(),
                !field.isNotNull());
    }

    private static String cell(ResultSet results, int index, Field field, boolean binary) throws SQLException {
        byte[] bytes = results.getBytes(index);
        if (bytes == null) {
            return "NULL";
        }
        String text = new String(bytes, UTF_8);
        if (field.getMysqlType().isDecimal() || TEMPORAL.contains(field.getMysqlType())) {
            return binary ? results.getString(index) : text;
        }
        boolean isText = Arrays.equals(text.getBytes(UTF_8), bytes) && text.indexOf(0) < 0;
        return isText ? "'" + text + "'" : "0x" + HexFormat.of().formatHex(bytes);
    }
}
