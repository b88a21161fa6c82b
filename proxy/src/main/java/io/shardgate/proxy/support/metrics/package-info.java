/** Measures statements for the admin port and the slow-query log. If both are off, these classes aren't loaded. */
@NullMarked
package io.shardgate.proxy.support.metrics;

import org.jspecify.annotations.NullMarked;
