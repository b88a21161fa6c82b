/** Numbers the rows of tables that no one MySQL can number. */
@NullMarked
package io.shardgate.proxy.ids;

import org.jspecify.annotations.NullMarked;
