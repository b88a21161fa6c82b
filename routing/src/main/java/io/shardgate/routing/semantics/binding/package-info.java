/**
 * Resolves a statement's names as MySQL does, and notes which conditions filter which tables. {@code Binder} walks the
 * queries, {@code BlockBinder} binds each block, and {@code Scope} has the rules for one name. The result is
 * {@code Bindings}: {@code Block}s of {@code Relation}s, with a {@code ColumnRef} for each column.
 */
@NullMarked
package io.shardgate.routing.semantics.binding;

import org.jspecify.annotations.NullMarked;
