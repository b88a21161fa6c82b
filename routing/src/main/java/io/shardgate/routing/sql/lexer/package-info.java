/** Splits the client's bytes into tokens exactly as MySQL 8.4 does, and reads and writes names and literals. */
@NullMarked
package io.shardgate.routing.sql.lexer;

import org.jspecify.annotations.NullMarked;
