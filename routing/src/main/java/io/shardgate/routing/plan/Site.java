package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.Route;

/** Where a fragment runs. */
public sealed interface Site {
    /** The shard that gathers rows. It varies between executions, to balance the load. */
    Site COORDINATOR = new Coordinator();

    record Coordinator() implements Site {}

    record Shards(Route route) implements Site {}
}
