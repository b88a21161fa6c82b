/** Builds what a configuration describes, and replaces it while clients stay connected. */
@NullMarked
package io.shardgate.proxy.app.reload;

import org.jspecify.annotations.NullMarked;
