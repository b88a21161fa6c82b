/** Tier 3. Plans any query as fragments that MySQL evaluates, linked by exchanges that move rows. */
@NullMarked
package io.shardgate.routing.exchange;

import org.jspecify.annotations.NullMarked;
