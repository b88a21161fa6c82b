/** Sockets that carry MySQL packets, usable both from an event loop and from virtual threads. */
@NullMarked
package io.shardgate.proxy.mysql.net;

import org.jspecify.annotations.NullMarked;
