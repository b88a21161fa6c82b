/** Takes a client's commands and hands each statement to whoever runs its kind. */
@NullMarked
package io.shardgate.proxy.session;

import org.jspecify.annotations.NullMarked;
