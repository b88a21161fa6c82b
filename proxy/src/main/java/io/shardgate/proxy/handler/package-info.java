/** Takes a client's commands and hands each statement to whoever runs its kind. */
@NullMarked
package io.shardgate.proxy.handler;

import org.jspecify.annotations.NullMarked;
