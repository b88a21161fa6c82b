/** Statements about what keyspaces hold besides rows: stored programs, defaults, and the upkeep of tables. */
@NullMarked
package io.shardgate.proxy.statement.objects;

import org.jspecify.annotations.NullMarked;
