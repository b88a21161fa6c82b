/** Statements for stored programs, CREATE and ALTER DATABASE, and table maintenance such as ANALYZE TABLE. */
@NullMarked
package io.shardgate.proxy.statement.objects;

import org.jspecify.annotations.NullMarked;
