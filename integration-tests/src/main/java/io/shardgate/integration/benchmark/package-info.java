/** Measures one workload straight at MySQL, through HAProxy and through Shardgate. */
@NullMarked
package io.shardgate.integration.benchmark;

import org.jspecify.annotations.NullMarked;
