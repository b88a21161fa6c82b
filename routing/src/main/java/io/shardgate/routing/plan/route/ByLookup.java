package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.key.Value;
import io.shardgate.vschema.range.Destination;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Routes by = or IN on the first column of a lookup vindex. Before the lookup has run, it covers all shards. */
public record ByLookup(LookupKey key, Choice choice) implements Route.Listing {
    /** The values to look up. All plans of a statement make equal questions, and so share the answer. */
    public record Question(String keyspace, String vindex, List<Value> values) {}

    public Question question(Arguments arguments) {
        return new Question(keyspace().name(), key.vindex().name(), choice.values(arguments));
    }

    @Override
    public Keyspace keyspace() {
        return key.table().keyspace();
    }

    @Override
    public BitSet shards(Arguments arguments) {
        List<BitSet> found = arguments.lookedUp(this);
        if (found == null) {
            return keyspace().shardsOf(Destination.ALL);
        }
        BitSet shards = new BitSet();
        found.forEach(shards::or);
        return shards;
    }

    @Override
    public Optional<Span> splittableList() {
        return choice instanceof Choice.Listed listed ? Optional.of(listed.list()) : Optional.empty();
    }

    @Override
    public List<Placed> items(Arguments arguments) {
        return arguments.placed(this, () -> {
            Items items = Items.ofList(arguments.tokens(), splittableList().orElseThrow());
            List<BitSet> found = arguments.lookedUp(this);
            BitSet all = keyspace().shardsOf(Destination.ALL);
            return Lists.generate(
                    items.spans().size(),
                    index -> new Placed(
                            items.tokens(), items.spans().get(index), found == null ? all : found.get(index)));
        });
    }

    @Override
    public Rank rank() {
        if (choice instanceof Choice.Listed listed) {
            return listed.position() == null ? Rank.LIST : Rank.TUPLES;
        }
        return key.lookup().unique() ? Rank.UNIQUE_VALUE : Rank.VALUE;
    }

    @Override
    public int cost() {
        return key.lookup().cost();
    }

    @Override
    public List<ByLookup> lookups() {
        return List.of(this);
    }
}
