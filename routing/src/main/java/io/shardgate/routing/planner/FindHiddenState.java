package io.shardgate.routing.planner;

import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.statement.ProgramBody;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Decides whether a statement may use its connection's state unseen, as through a routine, a trigger or a view. */
final class FindHiddenState {
    /** Session functions as MySQL stores them in a view's text. A view can't contain variables. */
    private static final Pattern SESSION_FUNCTION = Pattern.compile(
            "\\b(found_rows|row_count|last_insert_id|get_lock|release_lock|release_all_locks)\\(",
            Pattern.CASE_INSENSITIVE);

    /** MySQL doesn't fully undo these hints: the connection keeps a fixed timestamp or a changed sql_big_selects. */
    private static final Pattern LASTING_HINT =
            Pattern.compile("SET_VAR\\W+(timestamp|max_join_size)", Pattern.CASE_INSENSITIVE);

    private FindHiddenState() {}

    static boolean in(BoundStatement statement) {
        Catalog catalog = statement.catalog();
        Tokens tokens = statement.tokens();
        // Both checks are needed: if a stored function is named sum, "sum (1)" calls it but "sum(1)" doesn't.
        return !FindRoutines.in(statement).isEmpty()
                || !statement.functionKeyspaces().isEmpty()
                || statement.writtenTables().stream().anyMatch(table -> firesSessionTrigger(table.schema(), catalog))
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

    /** Whether a trigger, direct or not, may use session state. Triggers that use only tables keep the fast path. */
    private static boolean firesSessionTrigger(TableSchema written, Catalog catalog) {
        List<TableSchema> tables =
                new ArrayList<>(withUnderlying(written, catalog).toList());
        for (int index = 0; index < tables.size(); index++) {
            for (String body : tables.get(index).triggerBodies()) {
                String text = body.toLowerCase(Locale.ROOT);
                List<TableSchema> named = catalog.tables().values().stream()
                        .filter(other ->
                                other.name().keyspace().equals(written.name().keyspace()))
                        .filter(other -> text.contains(
                                other.name().name().toLowerCase(Locale.ROOT).replace("`", "``")))
                        .toList();
                if (!ProgramBody.usesOnlyTables(body) || named.stream().anyMatch(TableSchema::isView)) {
                    return true;
                }
                tables.addAll(Lists.filter(named, other -> !tables.contains(other)));
            }
        }
        return false;
    }

    /** The table and, for a view, every table that its text may name, through any depth of views. */
    private static Stream<TableSchema> withUnderlying(TableSchema table, Catalog catalog) {
        List<TableSchema> found = new ArrayList<>(List.of(table));
        for (int index = 0; index < found.size(); index++) {
            String text = found.get(index).viewDefinition();
            if (text != null) {
                found.addAll(Lists.filter(
                        catalog.tables().values(),
                        other -> text.contains(SqlTemplate.quote(other.name().name())) && !found.contains(other)));
            }
        }
        return found.stream();
    }
}
