/** Makes shard SQL from the client's own text, so that nothing is lost in printing a tree. */
@NullMarked
package io.shardgate.routing.sql.splice;

import org.jspecify.annotations.NullMarked;
