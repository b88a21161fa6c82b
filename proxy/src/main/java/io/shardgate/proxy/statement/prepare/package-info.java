/** Prepared statements, both COM_STMT_PREPARE and SQL's PREPARE. */
@NullMarked
package io.shardgate.proxy.statement.prepare;

import org.jspecify.annotations.NullMarked;
