/** Targets, replicas, directives, access, reload and shutdown. */
@NullMarked
package io.shardgate.integration.operations;

import org.jspecify.annotations.NullMarked;
