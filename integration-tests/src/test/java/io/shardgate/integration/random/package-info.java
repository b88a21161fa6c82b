/** Seeded random schemas, data, queries and writes, each with one right answer, compared with plain MySQL. */
@NullMarked
package io.shardgate.integration.random;

import org.jspecify.annotations.NullMarked;
