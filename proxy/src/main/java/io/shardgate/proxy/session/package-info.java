/** What belongs to one client: its variables and diagnostics, and its connections to shards. */
@NullMarked
package io.shardgate.proxy.session;

import org.jspecify.annotations.NullMarked;
