package io.shardgate.routing.plan.route;

import io.shardgate.vschema.key.Value;

/** A key fetched for a dynamic filter, and its SQL literal. */
public record FetchedKey(Value value, String sql) {}
