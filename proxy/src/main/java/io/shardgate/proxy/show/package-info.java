/** SHOW and DESCRIBE, about keyspaces rather than shards. */
@NullMarked
package io.shardgate.proxy.show;

import org.jspecify.annotations.NullMarked;
