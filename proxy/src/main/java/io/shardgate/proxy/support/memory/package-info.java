/** Accounts for the memory that clients use, so that the proxy refuses work instead of running out of heap. */
@NullMarked
package io.shardgate.proxy.support.memory;

import org.jspecify.annotations.NullMarked;
