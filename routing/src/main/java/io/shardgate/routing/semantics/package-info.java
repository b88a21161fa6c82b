/** What the names in a statement refer to: the catalog of tables, and name binding. */
@NullMarked
package io.shardgate.routing.semantics;

import org.jspecify.annotations.NullMarked;
