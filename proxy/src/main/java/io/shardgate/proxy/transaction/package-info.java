/**
 * Transactions across shards. {@link io.shardgate.proxy.transaction.TransactionManager} gives each statement its
 * connections, {@link io.shardgate.proxy.transaction.CommitProtocol} commits in one phase or two, and {@link
 * io.shardgate.proxy.transaction.snapshot.SnapshotGate} keeps snapshots from seeing half a commit.
 */
@NullMarked
package io.shardgate.proxy.transaction;

import org.jspecify.annotations.NullMarked;
