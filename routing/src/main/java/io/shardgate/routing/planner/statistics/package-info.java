/** The statistics that the planner is given: the sizes of tables and the distribution of their values. */
@NullMarked
package io.shardgate.routing.planner.statistics;

import org.jspecify.annotations.NullMarked;
