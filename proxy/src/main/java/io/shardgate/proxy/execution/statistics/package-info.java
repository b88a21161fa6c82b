/** Estimates of table sizes and value distributions, from samples of the shards. They affect plans, never results. */
@NullMarked
package io.shardgate.proxy.execution.statistics;

import org.jspecify.annotations.NullMarked;
