/** Runs statements that define tables, and keeps ids and lookups in step with them. */
@NullMarked
package io.shardgate.proxy.statement.ddl;

import org.jspecify.annotations.NullMarked;
