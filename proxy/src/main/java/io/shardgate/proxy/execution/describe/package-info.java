/** Tells a statement's parameters and columns without running it. */
@NullMarked
package io.shardgate.proxy.execution.describe;

import org.jspecify.annotations.NullMarked;
