package io.shardgate.routing.route;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.Destination;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of an INSERT, by the primary vindex. A row whose stored key only MySQL can tell counts as on every shard.
 *
 * @param rows the rows after VALUES; absent for {@code INSERT .. SET}, whose one row is {@code assigned}
 * @param positions where each of the vindex's columns stands in a row
 */
public record ByInsertedRows(Key key, @Nullable Span rows, List<Span> assigned, List<Integer> positions)
        implements Route.ByKey {
    @Override
    public BitSet shards(Arguments arguments) {
        if (rows == null) {
            return place(arguments, arguments.tokens(), assigned);
        }
        BitSet shards = new BitSet();
        rows(arguments).forEach(row -> shards.or(row.shards()));
        return shards;
    }

    public List<Placed> rows(Arguments arguments) {
        return arguments.placed(this, () -> {
            Items items = Items.ofRows(arguments.tokens(), requireNonNull(rows));
            List<Placed> placed = new ArrayList<>(items.spans().size());
            for (Span row : items.spans()) {
                placed.add(new Placed(items.tokens(), row, place(arguments, items.tokens(), items.cells(row))));
            }
            return placed;
        });
    }

    private BitSet place(Arguments arguments, Tokens tokens, List<Span> cells) {
        List<Value> values = new ArrayList<>(positions.size());
        for (int position : positions) {
            values.add(position < cells.size() ? arguments.value(tokens, cells.get(position)) : new Value.Opaque());
        }
        return key.shardsOf(key.mapper()
                .placeLiteral(values)
                .<Destination>map(Destination.Id::new)
                .orElse(Destination.ALL));
    }

    @Override
    public Rank rank() {
        return Rank.UNIQUE_VALUE;
    }
}
