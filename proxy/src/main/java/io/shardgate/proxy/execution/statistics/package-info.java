/** Estimates of tables' sizes and values, from samples of the shards. They steer plans, never answers. */
@NullMarked
package io.shardgate.proxy.execution.statistics;

import org.jspecify.annotations.NullMarked;
