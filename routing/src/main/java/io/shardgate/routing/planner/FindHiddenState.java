package io.shardgate.routing.planner;

import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.statement.ProgramBody;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds whether a statement may read or change its connection's state in ways that the proxy can't follow by its text. */
final class FindHiddenState {
    /** As MySQL spells them in a view's text, which can have no variables. */
    private static final Pattern SESSION_FUNCTION = Pattern.compile(
            "\\b(found_rows|row_count|last_insert_id|get_lock|release_lock|release_all_locks)\\(",
            Pattern.CASE_INSENSITIVE);

    /** After these hints MySQL leaves the clock stopped, and sql_big_selects changed. */
    private static final Pattern LASTING_HINT =
            Pattern.compile("SET_VAR\\W+(timestamp|max_join_size)", Pattern.CASE_INSENSITIVE);

    private FindHiddenState() {}

    static boolean in(BoundStatement statement) {
        Catalog catalog = statement.catalog();
        Tokens tokens = statement.tokens();
        // A stored function may be named like one of MySQL's, and then "sum (1)" calls it and "sum(1)" doesn't.
        return !FindRoutines.in(statement).isEmpty()
                || !statement.functionKeyspaces().isEmpty()
                || statement.writtenTables().stream().anyMatch(table -> firesTouchingTrigger(table.schema(), catalog))
                || statement.bindings().tables().stream()
                        .flatMap(table -> withUnderlying(table.schema(), catalog))
                        .map(TableSchema::viewDefinition)
                        .anyMatch(text ->
                                text != null && SESSION_FUNCTION.matcher(text).find())
                || IntStream.range(0, tokens.count())
                        .filter(index -> tokens.kind(index) == TokenKind.HINT)
                        .anyMatch(index -> LASTING_HINT
                                .matcher(tokens.text(index, index + 1))
                                .find());
    }

    /** Triggers that keep to tables are common, and their writes stay on the fast path. */
    private static boolean firesTouchingTrigger(TableSchema written, Catalog catalog) {
        List<TableSchema> reached =
                new ArrayList<>(withUnderlying(written, catalog).toList());
        for (int index = 0; index < reached.size(); index++) {
            for (String body : reached.get(index).triggerBodies()) {
                String text = body.toLowerCase(Locale.ROOT);
                List<TableSchema> named = catalog.tables().values().stream()
                        .filter(other ->
                                other.name().keyspace().equals(written.name().keyspace()))
                        .filter(other -> text.contains(
                                other.name().name().toLowerCase(Locale.ROOT).replace("`", "``")))
                        .toList();
                if (!ProgramBody.keepsToTables(body) || named.stream().anyMatch(TableSchema::isView)) {
                    return true;
                }
                reached.addAll(
                        named.stream().filter(other -> !reached.contains(other)).toList());
            }
        }
        return false;
    }

    /** The table, and for a view all that its text may name, through any number of other views. */
    private static Stream<TableSchema> withUnderlying(TableSchema table, Catalog catalog) {
        List<TableSchema> found = new ArrayList<>(List.of(table));
        for (int index = 0; index < found.size(); index++) {
            String text = found.get(index).viewDefinition();
            if (text != null) {
                found.addAll(catalog.tables().values().stream()
                        .filter(other ->
                                text.contains(SqlTemplate.quote(other.name().name())) && !found.contains(other))
                        .toList());
            }
        }
        return found.stream();
    }
}
