package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.key.Value;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values that a condition allows for one column. */
public sealed interface Choice {
    /** The values that the column may have. A NULL that rows can match is opaque, as no vindex can look it up. */
    default List<Value> values(Arguments arguments) {
        return switch (this) {
            case One one -> {
                Value value = arguments.value(one.value());
                yield List.of(one.matchesNull() && value instanceof Value.Null ? new Value.Opaque() : value);
            }
            case Null isNull -> List.of(new Value.Opaque());
            case Listed listed -> listed.values(Items.ofList(arguments.tokens(), listed.list()), arguments);
        };
    }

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
