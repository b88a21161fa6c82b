package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.Destination;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Routes the rows of an INSERT by the primary vindex. A row whose key only MySQL can compute goes to every shard.
 *
 * @param rows the rows after VALUES; null for {@code INSERT .. SET}, whose one row is {@code assigned}
 * @param positions the position in a row of each of the vindex's columns
 */
public record ByInsertedRows(VindexKey key, @Nullable Span rows, List<Span> assigned, List<Integer> positions)
        implements Route.ByKey {
    @Override
    public BitSet shards(Arguments arguments) {
        return shards(arguments, Integer.MAX_VALUE);
    }

    @Override
    public BitSet firstShards(Arguments arguments) {
        return shards(arguments, 2);
    }

    private BitSet shards(Arguments arguments, int enough) {
        if (rows == null) {
            return place(arguments, arguments.tokens(), assigned);
        }
        Items items = Items.ofRows(arguments.tokens(), rows);
        BitSet shards = new BitSet();
        for (int row = 0; row < items.spans().size() && shards.cardinality() < enough; row++) {
            shards.or(place(arguments, items.tokens(), items.cells(items.spans().get(row))));
        }
        return shards;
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
