/** Time: the clock that tests can replace, and the scheduler of background work. */
@NullMarked
package io.shardgate.proxy.support.time;

import org.jspecify.annotations.NullMarked;
