/** The control connections, and what a server says of its version and settings. */
@NullMarked
package io.shardgate.proxy.cluster.jdbc;

import org.jspecify.annotations.NullMarked;
