package io.shardgate.routing.planner;

import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.plan.route.VindexKey;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.sql.syntax.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reports the effect of each vindex hint, for VEXPLAIN. */
final class HintNotes {
    private HintNotes() {}

    static List<String> of(BoundStatement statement) {
        List<String> notes = new ArrayList<>();
        for (BaseTable table : statement.bindings().tables()) {
            for (Source.VindexHint hint : table.source().vindexHints()) {
                notes.add("%s VINDEX (%s) on %s: %s"
                        .formatted(
                                hint.ignore() ? "IGNORE" : "USE",
                                String.join(", ", hint.vindexes()),
                                table.name(),
                                outcome(hint, table, statement.colocation().route(table))));
            }
        }
        return notes;
    }

    private static String outcome(Source.VindexHint hint, BaseTable table, Optional<Route> route) {
        Optional<VindexKey> key = route.flatMap(found -> found.keys().stream().findFirst());
        if (!table.isSharded() || (hint.ignore() && hint.vindexes().isEmpty())) {
            return "no effect";
        }
        if (key.isEmpty()) {
            return hint.ignore() || hint.vindexes().isEmpty()
                    ? "obeyed; no vindex is left to route by"
                    : "not used, as no condition suits these vindexes";
        }
        return key.get().table().equals(table.name())
                ? "obeyed; routed by " + key.get().vindex().name()
                : "obeyed; routed with a joined table, by " + key.get();
    }
}
