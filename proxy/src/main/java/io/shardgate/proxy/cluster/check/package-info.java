/** Inspects servers, schemas and keys, for {@code shardgate check} and before a server is used. */
@NullMarked
package io.shardgate.proxy.cluster.check;

import org.jspecify.annotations.NullMarked;
