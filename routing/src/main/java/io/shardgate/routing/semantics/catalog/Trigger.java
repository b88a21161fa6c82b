package io.shardgate.routing.semantics.catalog;

import io.shardgate.vschema.TableName;

/**
 * A trigger on one shard.
 *
 * @param before whether it runs before the row changes
 * @param definition the CREATE TRIGGER statement, to be read under {@code sqlMode}
 */
public record Trigger(String name, TableName table, Event event, boolean before, String definition, String sqlMode) {
    public enum Event {
        INSERT,
        UPDATE,
        DELETE
    }
}
