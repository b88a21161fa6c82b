/**
 * The MySQL server that clients see. {@code Frontend} listens, {@code Login} authenticates, and a {@code
 * ClientConnection} passes commands to a {@code ClientSession}, which replies through a {@code ResultSink}.
 */
@NullMarked
package io.shardgate.proxy.mysql.server;

import org.jspecify.annotations.NullMarked;
