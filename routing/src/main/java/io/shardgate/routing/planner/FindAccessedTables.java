package io.shardgate.routing.planner;

import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.semantics.catalog.Trigger;
import io.shardgate.routing.sql.hints.HintParser;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.vschema.KeyspaceLookup;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Lists the stored tables that a statement reads and writes, for the checks of table locks and lookups. */
final class FindAccessedTables {
    private FindAccessedTables() {}

    static AccessedTables of(BoundStatement statement) {
        List<BaseTable> written = statement.writtenTables();
        boolean locksRows = statement.effects().access() == Effects.Access.EXCLUSIVE_LOCK;
        Set<AccessedTables.Use> uses = new HashSet<>();
        for (BaseTable table : statement.bindings().tables()) {
            boolean write = locksRows || written.contains(table);
            TableSchema schema = table.schema();
            if (!statement.catalog().temporary().contains(schema.name())) {
                uses.add(new AccessedTables.Use(
                        schema.name(), write, schema.isView() || (write && schema.hasTriggers())));
            }
        }
        statement.functionKeyspaces().forEach(keyspace -> uses.add(AccessedTables.Use.ofRoutine(keyspace)));
        boolean onlyAdds = statement.dml() instanceof Dml.Insert insert
                && !insert.replace()
                && insert.onDuplicate().isEmpty();
        List<KeyspaceLookup> modifiedLookups = written.stream()
                .filter(table -> !onlyAdds)
                .flatMap(table -> table.stored().ownedLookupsHeld(statement.catalog()).stream())
                .toList();
        return new AccessedTables(
                uses,
                null,
                modifiedLookups,
                FindRoutines.in(statement),
                FindHiddenState.in(statement),
                firings(statement),
                HintParser.settings(statement.tokens()));
    }

    private static Set<AccessedTables.Firing> firings(BoundStatement statement) {
        List<Trigger.Event> events = switch (statement.dml()) {
            case Dml.Insert insert when insert.replace() -> List.of(Trigger.Event.INSERT, Trigger.Event.DELETE);
            case Dml.Insert insert
            when !insert.onDuplicate().isEmpty() -> List.of(Trigger.Event.INSERT, Trigger.Event.UPDATE);
            case Dml.Insert insert -> List.of(Trigger.Event.INSERT);
            case Dml.Update update -> List.of(Trigger.Event.UPDATE);
            default -> List.of(Trigger.Event.DELETE);
        };
        return statement.writtenTables().stream()
                .map(table -> table.schema().name())
                .filter(table -> !statement.catalog().temporary().contains(table))
                .flatMap(table -> events.stream().map(event -> new AccessedTables.Firing(table, event)))
                .collect(Collectors.toUnmodifiableSet());
    }
}
