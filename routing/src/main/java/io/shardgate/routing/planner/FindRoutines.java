package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.binding.BuiltInFunctions;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.Footprint;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.vschema.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds where a statement may run stored code. That goes by the text and not by the catalog's functions, which lack
 * one that another proxy has just created.
 */
final class FindRoutines {
    private FindRoutines() {}

    static List<Footprint.Routine> in(BoundStatement statement) {
        Tokens tokens = statement.tokens();
        Stream<Footprint.Routine> functions = statement
                .bindings()
                .nodes()
                .flatMap(node -> node instanceof Expr.Call call
                        ? Stream.of(call.span().from() + (call.keyspace() == null ? 0 : 2))
                        : Stream.<Integer>empty())
                .filter(name -> !BuiltInFunctions.isNamedAt(tokens, name))
                .map(name -> new Footprint.Routine.Function(tokens.name(name)));
        Stream<Footprint.Routine> views = statement.bindings().tables().stream()
                .map(table -> table.schema().name())
                .filter(name -> callsFunction(name, statement.catalog(), new HashSet<>()))
                .map(Footprint.Routine.View::new);
        return Stream.concat(functions, views).distinct().toList();
    }

    /** MySQL keeps a view's text with every name in backquotes, but for those of its own functions. */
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
