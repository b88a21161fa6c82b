/** Tests of a proxy whose heap is far smaller than what its clients ask of it. */
@NullMarked
package io.shardgate.integration.limits;

import org.jspecify.annotations.NullMarked;
