package io.shardgate.routing.plan;

import io.shardgate.vschema.TableName;
import java.util.Set;

/**
 * The sharded tables through which a statement can take part in a row's move between shards.
 *
 * @param searched those in which it looks for rows, and so could miss one that is moving
 * @param losing those from which it may delete rows, if nothing would tell when the same key is inserted again
 * @param gaining those of that kind into which it may insert rows
 */
public record RowMovement(Set<TableName> searched, Set<TableName> losing, Set<TableName> gaining) {
    public static final RowMovement NONE = new RowMovement(Set.of(), Set.of(), Set.of());

    public RowMovement {
        searched = Set.copyOf(searched);
        losing = Set.copyOf(losing);
        gaining = Set.copyOf(gaining);
    }
}
