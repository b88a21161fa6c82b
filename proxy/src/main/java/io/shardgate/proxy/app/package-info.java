/** The running program. {@link io.shardgate.proxy.app.Proxy} starts its parts, and stops them in order. */
@NullMarked
package io.shardgate.proxy.app;

import org.jspecify.annotations.NullMarked;
