package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.key.Value;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values that a condition allows for one column. */
public sealed interface Choice {
    /** {@code column = value}, or {@code column <=> value} if {@code matchesNull}. */
    record One(Span value, boolean matchesNull) implements Choice {}

    record Null() implements Choice {}

    /** An IN list; {@code position} is the column's place in each tuple, absent when the items aren't tuples. */
    record Listed(Span list, @Nullable Integer position) implements Choice {

        List<Value> values(Items items, Arguments arguments) {
            List<Value> values = new ArrayList<>(items.spans().size());
            for (Span item : items.spans()) {
                List<Span> cells = position == null ? List.of(item) : items.cells(item);
                int index = position == null ? 0 : position;
                values.add(
                        index < cells.size() ? arguments.value(items.tokens(), cells.get(index)) : new Value.Opaque());
            }
            return values;
        }
    }
}
