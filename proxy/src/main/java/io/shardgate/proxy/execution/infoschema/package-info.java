/** Supplies the rows of information_schema and its kin, as one MySQL holding all the keyspaces would have them. */
@NullMarked
package io.shardgate.proxy.execution.infoschema;

import org.jspecify.annotations.NullMarked;
