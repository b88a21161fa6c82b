package io.shardgate.routing.planner;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.Footprint;
import io.shardgate.routing.syntax.Dml;
import io.shardgate.vschema.KeyspaceLookup;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Lists the stored tables that a statement reads and writes. */
final class Footprints {
    private Footprints() {}

    static Footprint of(BoundStatement statement) {
        List<BaseTable> written = statement.writtenTables();
        boolean locksRows = statement.effects().access() == Effects.Access.EXCLUSIVE_LOCK;
        Set<Footprint.Use> uses = new HashSet<>();
        for (BaseTable table : statement.bindings().tables()) {
            boolean write = locksRows || written.contains(table);
            TableSchema schema = table.schema();
            if (!statement.catalog().temporary().contains(schema.name())) {
                uses.add(new Footprint.Use(schema.name(), write, schema.isView() || (write && schema.hasTriggers())));
            }
        }
        statement.functionKeyspaces().forEach(keyspace -> uses.add(Footprint.Use.ofRoutine(keyspace)));
        boolean onlyAdds = statement.dml() instanceof Dml.Insert insert
                && !insert.replace()
                && insert.onDuplicate().isEmpty();
        List<KeyspaceLookup> endangered = written.stream()
                .filter(table -> !onlyAdds)
                .flatMap(table -> table.stored().ownedLookupsHeld(statement.catalog()).stream())
                .toList();
        return new Footprint(uses, false, endangered, FindRoutines.in(statement));
    }
}
