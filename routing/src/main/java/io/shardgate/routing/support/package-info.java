/** Helpers that know nothing of SQL. */
@NullMarked
package io.shardgate.routing.support;

import org.jspecify.annotations.NullMarked;
