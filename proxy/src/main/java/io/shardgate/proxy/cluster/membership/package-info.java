/** How proxies agree: members and their leases, publications, holds and the fence. See docs/cluster.md. */
@NullMarked
package io.shardgate.proxy.cluster.membership;

import org.jspecify.annotations.NullMarked;
