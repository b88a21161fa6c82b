/** The MySQL server that clients see: it listens, logs them in, and hands their commands to a session. */
@NullMarked
package io.shardgate.proxy.mysql.server;

import org.jspecify.annotations.NullMarked;
