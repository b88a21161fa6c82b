/** Reads Shardgate's own hints out of optimizer hint comments. It resolves no names. */
@NullMarked
package io.shardgate.routing.sql.hints;

import org.jspecify.annotations.NullMarked;
