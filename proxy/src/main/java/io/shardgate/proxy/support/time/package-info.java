/** Time and threads: a clock that tests can replace, the scheduler of background work, and parallel calls. */
@NullMarked
package io.shardgate.proxy.support.time;

import org.jspecify.annotations.NullMarked;
