/**
 * Plans queries whose rows must move between shards. A query is cut into fragments of SQL, linked by exchanges that
 * gather, broadcast or repartition rows. {@link io.shardgate.routing.planner.exchange.ExchangePlanner} is the entry,
 * and docs/architecture.md follows one query through it.
 */
@NullMarked
package io.shardgate.routing.planner.exchange;

import org.jspecify.annotations.NullMarked;
