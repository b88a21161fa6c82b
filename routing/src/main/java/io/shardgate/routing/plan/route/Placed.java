package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Span;
import java.util.BitSet;

/** An item of an IN list or a row of an INSERT, and the shards that need it. */
public record Placed(Tokens tokens, Span span, BitSet shards) {}
