/** The log's format and levels. All other code logs through SLF4J. */
@NullMarked
package io.shardgate.proxy.app.logging;

import org.jspecify.annotations.NullMarked;
