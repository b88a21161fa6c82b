/** The stored topology: its versions, its copies on the servers, and what a configuration file changes in it. */
@NullMarked
package io.shardgate.proxy.cluster.layout;

import org.jspecify.annotations.NullMarked;
