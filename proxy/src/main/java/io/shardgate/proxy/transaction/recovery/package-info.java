/** Finishes the commits that a crash or a lost connection left half done. */
@NullMarked
package io.shardgate.proxy.transaction.recovery;

import org.jspecify.annotations.NullMarked;
