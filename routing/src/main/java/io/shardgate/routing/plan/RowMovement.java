package io.shardgate.routing.plan;

import io.shardgate.vschema.TableName;
import java.util.Set;

/**
 * The sharded tables in which a statement can move a row between shards, or miss a row that is being moved.
 *
 * @param searched tables in which the statement looks for rows, and so could miss a row in mid-move
 * @param losing tables that it may delete from, where nothing else would detect a re-insert on another shard
 * @param gaining tables of that kind that it may insert into
 */
public record RowMovement(Set<TableName> searched, Set<TableName> losing, Set<TableName> gaining) {
    public static final RowMovement NONE = new RowMovement(Set.of(), Set.of(), Set.of());

    public RowMovement {
        searched = Set.copyOf(searched);
        losing = Set.copyOf(losing);
        gaining = Set.copyOf(gaining);
    }
}
