/** A long run of mixed work amid reloads and kills, which checks the data and the proxy's memory. */
@NullMarked
package io.shardgate.integration.soak;

import org.jspecify.annotations.NullMarked;
