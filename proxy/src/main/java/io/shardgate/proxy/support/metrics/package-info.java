/** Measures statements, for the admin port and the slow-query log. Without either, none of it is loaded. */
@NullMarked
package io.shardgate.proxy.support.metrics;

import org.jspecify.annotations.NullMarked;
