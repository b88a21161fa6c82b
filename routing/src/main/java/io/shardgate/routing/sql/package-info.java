/** SQL as text: tokens, syntax trees, hints, and the splicing of shard SQL from the client's own text. */
@NullMarked
package io.shardgate.routing.sql;

import org.jspecify.annotations.NullMarked;
