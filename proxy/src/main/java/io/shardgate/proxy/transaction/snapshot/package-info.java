/**
 * What all sessions share to make snapshots on different shards agree. {@link
 * io.shardgate.proxy.transaction.snapshot.SnapshotGate} orders this proxy's commits and readers, and {@link
 * io.shardgate.proxy.transaction.snapshot.CommitTraffic} remembers which tables those commits changed. Other proxies'
 * commits show only in the shards' {@link io.shardgate.proxy.cluster.xa.Tallies}. {@link
 * io.shardgate.proxy.transaction.snapshot.OtherProxies} says when those are needed, and {@link
 * io.shardgate.proxy.cluster.xa.CommitPause} keeps a reader from being starved by such commits.
 */
@NullMarked
package io.shardgate.proxy.transaction.snapshot;

import org.jspecify.annotations.NullMarked;
