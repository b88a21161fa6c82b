/** Statements as immutable trees whose nodes point at the client's tokens. */
@NullMarked
package io.shardgate.routing.sql.syntax;

import org.jspecify.annotations.NullMarked;
