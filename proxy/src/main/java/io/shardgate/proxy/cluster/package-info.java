/** The proxy's own work on the servers, over JDBC. No client's statement travels here. */
@NullMarked
package io.shardgate.proxy.cluster;

import org.jspecify.annotations.NullMarked;
