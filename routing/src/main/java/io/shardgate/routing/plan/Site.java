package io.shardgate.routing.plan;

import io.shardgate.routing.plan.route.Route;

/** Where a fragment runs. */
public sealed interface Site {
    /** The one shard that gathers for this execution. Which it is varies, so that none becomes hot. */
    Site COORDINATOR = new Coordinator();

    record Coordinator() implements Site {}

    record Shards(Route route) implements Site {}
}
