package io.shardgate.routing.plan.route;

import io.shardgate.vschema.key.Value;

/** A value that a probe found, with the SQL that spells it. */
public record ProbedKey(Value value, String sql) {}
