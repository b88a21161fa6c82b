/** The proxy's own work on the servers, over JDBC: databases, schemas, server settings and KILL. Calls block. */
@NullMarked
package io.shardgate.proxy.control;

import org.jspecify.annotations.NullMarked;
