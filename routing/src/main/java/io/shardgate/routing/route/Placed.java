package io.shardgate.routing.route;

import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.syntax.Span;
import java.util.BitSet;

/** An item of an IN list or a row of an INSERT, and the shards that need it. */
public record Placed(Tokens tokens, Span span, BitSet shards) {}
