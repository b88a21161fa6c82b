/** Tests of the connections to shards, without the rest of the proxy. */
@NullMarked
package io.shardgate.integration.backend;

import org.jspecify.annotations.NullMarked;
