/** Where a client's statement enters: {@code InlinePath} on the event loop, or else {@code StatementDispatcher}. */
@NullMarked
package io.shardgate.proxy.handler;

import org.jspecify.annotations.NullMarked;
