/** The functions from column values to keyspace ids, bit for bit those of Vitess. */
@NullMarked
package io.shardgate.vschema.vindex;

import org.jspecify.annotations.NullMarked;
