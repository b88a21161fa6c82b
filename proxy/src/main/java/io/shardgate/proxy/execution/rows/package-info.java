/**
 * Moves rows between servers without changing a value: the codec ({@link ExactValues}), the reader ({@link
 * ChunkReader}) and the writer ({@link BatchWriter}). These need only a shard connection, and no client's statement.
 */
@NullMarked
package io.shardgate.proxy.execution.rows;

import org.jspecify.annotations.NullMarked;
