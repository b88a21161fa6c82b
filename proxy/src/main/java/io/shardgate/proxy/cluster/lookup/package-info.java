/** The record, on the cluster's home, of which lookup vindexes are complete. */
@NullMarked
package io.shardgate.proxy.cluster.lookup;

import org.jspecify.annotations.NullMarked;
