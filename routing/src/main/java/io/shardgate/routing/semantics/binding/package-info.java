/** Resolves a statement's names to tables and columns, and notes which conditions filter which table. */
@NullMarked
package io.shardgate.routing.semantics.binding;

import org.jspecify.annotations.NullMarked;
