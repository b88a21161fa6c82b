/** Statements other than plain reads and writes, with a package for each kind. */
@NullMarked
package io.shardgate.proxy.statement;

import org.jspecify.annotations.NullMarked;
