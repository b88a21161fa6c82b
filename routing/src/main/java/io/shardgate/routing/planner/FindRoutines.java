package io.shardgate.routing.planner;

import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BuiltInFunctions;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the stored functions, and the views that call them, that a statement may run. Any function that is not built in
 * counts, because the catalog may lack a function that another proxy has just created.
 */
final class FindRoutines {
    private FindRoutines() {}

    static List<AccessedTables.Routine> in(BoundStatement statement) {
        Tokens tokens = statement.tokens();
        Stream<AccessedTables.Routine> functions = statement
                .bindings()
                .calls()
                .map(call -> call.span().from() + (call.keyspace() == null ? 0 : 2))
                .filter(name -> !BuiltInFunctions.isNamedAt(tokens, name))
                .map(name -> new AccessedTables.Routine.Function(tokens.name(name)));
        Stream<AccessedTables.Routine> views = statement.bindings().tables().stream()
                .map(table -> table.schema().name())
                .filter(name -> callsFunction(name, statement.catalog(), new HashSet<>()))
                .map(AccessedTables.Routine.View::new);
        return Stream.concat(functions, views).distinct().toList();
    }

    /** In a view's stored text, a stored function's name is in backquotes and a built-in function's is not. */
    private static boolean callsFunction(TableName view, Catalog catalog, Set<TableName> seen) {
        TableSchema schema = catalog.table(view);
        String definition = schema == null ? null : schema.viewDefinition();
        if (definition == null || !seen.add(view)) {
            return false;
        }
        return definition.isEmpty()
                || definition.contains("`(")
                || catalog.tables().keySet().stream()
                        .filter(other -> other.keyspace().equals(view.keyspace())
                                && definition.contains(SqlTemplate.quote(other.name())))
                        .anyMatch(other -> callsFunction(other, catalog, seen));
    }
}
