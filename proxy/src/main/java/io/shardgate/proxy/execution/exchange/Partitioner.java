package io.shardgate.proxy.execution.exchange;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.routing.plan.Movement;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.ColumnType;
import io.shardgate.vschema.key.UnplaceableValueException;
import io.shardgate.vschema.key.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Picks the shards that get each row of an exchange. */
final class Partitioner {
    /** The multiplier of Fibonacci hashing, which separates hashes that differ in few bits. */
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    private final Movement movement;
    private final List<Shard> destinations;
    private final List<ColumnType> types;
    private final Map<Long, Boolean> roundRobinByHash;
    private int turn;

    /** @param roundRobinByHash for each hot key's hash, whether its rows go round-robin rather than to all shards */
    Partitioner(
            Movement movement, List<Shard> destinations, List<ColumnType> types, Map<Long, Boolean> roundRobinByHash) {
        this.movement = movement;
        this.destinations = destinations;
        this.types = types;
        this.roundRobinByHash = roundRobinByHash;
    }

    /** For a redistribution by hash, the hash is an extra cell at the end of the row. */
    List<Shard> shardsOf(byte[] @Nullable [] cells) {
        return switch (movement) {
            case Movement.Gather gather -> destinations;
            case Movement.Broadcast broadcast -> destinations;
            case Movement.ByVindex byVindex -> {
                Shard shard = byVindex.key().keyspace().shards().get(byVindex(byVindex, cells));
                yield destinations.contains(shard) ? List.of(shard) : List.of();
            }
            case Movement.ByHash byHash -> byHash(cells[types.size()]);
        };
    }

    private int byVindex(Movement.ByVindex movement, byte[] @Nullable [] cells) {
        List<Value> key = new ArrayList<>(movement.columns().size());
        for (int column : movement.columns()) {
            key.add(Value.stored(cells[column], types.get(column)));
        }
        try {
            return movement.key().keyspace().shardOf(movement.key().mapper().placeStored(key));
        } catch (UnplaceableValueException noStoredRowHasIt) {
            return 0;
        }
    }

    private List<Shard> byHash(byte @Nullable [] cell) {
        if (cell == null) {
            return nextInTurn();
        }
        long hash = parse(cell);
        Boolean roundRobin = roundRobinByHash.get(hash);
        if (roundRobin != null) {
            return roundRobin ? nextInTurn() : destinations;
        }
        return List.of(destinations.get((int) (((hash * MIXER) >>> Integer.SIZE) % destinations.size())));
    }

    static long parse(byte[] hash) {
        return Long.parseLong(new String(hash, US_ASCII));
    }

    private List<Shard> nextInTurn() {
        turn = (turn + 1) % destinations.size();
        return List.of(destinations.get(turn));
    }
}
