/** The state of a client's session, which the proxy keeps because the session's shard connections keep changing. */
@NullMarked
package io.shardgate.proxy.session.state;

import org.jspecify.annotations.NullMarked;
