/** What a client's session remembers between statements, since its connections come and go. */
@NullMarked
package io.shardgate.proxy.session.state;

import org.jspecify.annotations.NullMarked;
