/** Numbers the rows of tables that no one MySQL can number. */
@NullMarked
package io.shardgate.proxy.execution.ids;

import org.jspecify.annotations.NullMarked;
