package io.shardgate.proxy.cluster.schema;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.catalog.ViewDefinition;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads views with SHOW CREATE VIEW. The text in information_schema can't be executed: it lacks character set
 * introducers and characters beyond U+FFFF, and calls functions that are internal to the optimizer.
 */
record ViewReader(Connection connection, String database, Map<String, String> keyspaceOfDatabase) {
    /** SQL states meaning that SHOW VIEW is denied, the view was just dropped, or MySQL itself can't read it. */
    private static final Set<String> NOT_SHOWN = Set.of("42000", "42S02", "HY000");

    record Listed(String name, MysqlCharset client, MysqlCollation collation, boolean isCharsetDefault) {
        static final String QUERY = """
                SELECT TABLE_NAME, CHARACTER_SET_CLIENT, COLLATION_CONNECTION, IS_DEFAULT
                FROM information_schema.VIEWS
                JOIN information_schema.COLLATIONS ON COLLATION_NAME = COLLATION_CONNECTION WHERE %s""";

        static Listed read(ResultSet row) throws SQLException {
            MysqlCharset client =
                    MysqlCharset.named(row.getString("CHARACTER_SET_CLIENT")).orElseThrow();
            return new Listed(
                    row.getString("TABLE_NAME"),
                    client,
                    MysqlCollation.named(row.getString("COLLATION_CONNECTION")).orElseThrow(),
                    row.getString("IS_DEFAULT").equals("Yes"));
        }
    }

    Map<String, ViewDefinition> read(List<Listed> views) throws SQLException {
        if (views.isEmpty()) {
            return Map.of();
        }
        List<String> settings = Jdbc.firstRow(
                connection,
                "SELECT @@sql_mode, IF(@@sql_quote_show_create, 'ON', 'OFF'), @@character_set_results",
                row -> Arrays.asList(row.getString(1), row.getString(2), row.getString(3)));
        Jdbc.execute(connection, "SET sql_mode = '', sql_quote_show_create = ON, character_set_results = NULL");
        try {
            Map<String, ViewDefinition> definitions = new HashMap<>();
            for (Listed view : views) {
                definitions.put(view.name(), read(view));
            }
            return definitions;
        } finally {
            Jdbc.update(connection, "SET sql_mode = ?, sql_quote_show_create = ?, character_set_results = ?", settings);
        }
    }

    private ViewDefinition read(Listed view) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            try (ResultSet row =
                    statement.executeQuery("SHOW CREATE VIEW " + SqlTemplate.quote(database, view.name()))) {
                row.next();
                byte[] shown = row.getBytes(2);
                Tokens tokens = Lexer.lex(shown, 0, shown.length, Dialect.DEFAULT.withCharset(view.client()));
                String query = StoredSql.viewQuery(tokens, view.collation(), database, keyspaceOfDatabase);
                return new ViewDefinition(query, view.collation(), view.isCharsetDefault(), tokens.is(3, "TEMPTABLE"));
            }
        } catch (SQLException e) {
            if (!NOT_SHOWN.contains(String.valueOf(e.getSQLState()))) {
                throw e;
            }
            return unreadable(view);
        } catch (SqlError malformed) {
            return unreadable(view);
        }
    }

    private static ViewDefinition unreadable(Listed view) {
        return new ViewDefinition("", view.collation(), view.isCharsetDefault(), false);
    }
}
