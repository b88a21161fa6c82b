/** Counts what clients make the proxy hold, so that it refuses work rather than run out of heap. */
@NullMarked
package io.shardgate.proxy.support.memory;

import org.jspecify.annotations.NullMarked;
