/** What the planner is told about the size and spread of the data. */
@NullMarked
package io.shardgate.routing.planner.statistics;

import org.jspecify.annotations.NullMarked;
