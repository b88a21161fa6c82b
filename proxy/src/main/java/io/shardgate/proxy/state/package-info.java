/** What a client's session remembers between statements, since its connections come and go. */
@NullMarked
package io.shardgate.proxy.state;

import org.jspecify.annotations.NullMarked;
