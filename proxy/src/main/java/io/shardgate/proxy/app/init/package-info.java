/** Moves one MySQL database onto shards: proposes a layout for it, and compares the copy with the source. */
@NullMarked
package io.shardgate.proxy.app.init;

import org.jspecify.annotations.NullMarked;
