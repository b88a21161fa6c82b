package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.Destination;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Routes by = or IN on the leading columns of a functional vindex. */
public record ByValues(VindexKey key, List<Choice> columns) implements Route.ByKey, Route.Listing {
    /** Past this many combinations of several columns' values, asking every shard is quicker than mapping them. */
    private static final int MOST_COMBINATIONS = 10_000;

    @Override
    public BitSet shards(Arguments arguments) {
        if (columns.size() > 1) {
            return combinations(arguments);
        }
        return switch (columns.getFirst()) {
            case Choice.One one -> {
                Value value = arguments.value(one.value());
                yield key.shardsOf(
                        one.matchesNull() && value instanceof Value.Null
                                ? whereNull()
                                : key.mapper().equalTo(List.of(value)));
            }
            case Choice.Null isNull -> key.shardsOf(whereNull());
            case Choice.Listed listed -> {
                BitSet shards = new BitSet();
                items(arguments).forEach(item -> shards.or(item.shards()));
                yield shards;
            }
        };
    }

    @Override
    public Optional<Span> splittableList() {
        return columns.size() == 1 && columns.getFirst() instanceof Choice.Listed listed
                ? Optional.of(listed.list())
                : Optional.empty();
    }

    @Override
    public List<Placed> items(Arguments arguments) {
        return arguments.placed(this, () -> {
            Choice.Listed listed = (Choice.Listed) columns.getFirst();
            Items items = Items.ofList(arguments.tokens(), listed.list());
            List<Value> values = listed.values(items, arguments);
            boolean splits = key.mapper().splitsList(values);
            List<Placed> placed = new ArrayList<>(values.size());
            for (int index = 0; index < values.size(); index++) {
                Destination destination = splits ? key.mapper().equalTo(List.of(values.get(index))) : Destination.ALL;
                placed.add(new Placed(items.tokens(), items.spans().get(index), key.shardsOf(destination)));
            }
            return placed;
        });
    }

    /** Only the primary vindex determines the shard of a row with a NULL. */
    private Destination whereNull() {
        return key.vindex().primary() ? key.mapper().isNull() : Destination.ALL;
    }

    private BitSet combinations(Arguments arguments) {
        List<List<Value>> rows = List.of(List.of());
        for (Choice column : columns) {
            List<Value> values = valuesOf(column, arguments);
            if ((long) rows.size() * values.size() > MOST_COMBINATIONS) {
                return key.shardsOf(Destination.ALL);
            }
            rows = Lists.flatMap(rows, row -> values.stream().map(value -> Lists.concat(row, List.of(value))));
        }
        BitSet shards = new BitSet();
        rows.forEach(row -> shards.or(key.shardsOf(key.mapper().equalTo(row))));
        return shards;
    }

    private List<Value> valuesOf(Choice column, Arguments arguments) {
        List<Value> values = column.values(arguments);
        if (!(column instanceof Choice.Listed)) {
            return values;
        }
        return key.mapper().splitsList(values) ? values.stream().distinct().toList() : List.of(new Value.Opaque());
    }

    @Override
    public Rank rank() {
        if (columns.size() < key.vindex().columns().size()) {
            return Rank.LEADING_COLUMNS;
        }
        Rank rank = Rank.UNIQUE_VALUE;
        for (Choice column : columns) {
            if (column instanceof Choice.Listed listed && rank != Rank.TUPLES) {
                rank = listed.position() == null ? Rank.LIST : Rank.TUPLES;
            }
        }
        return rank;
    }

    @Override
    public int cost() {
        return key.mapper().cost(columns.size());
    }
}
