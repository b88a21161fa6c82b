/** The immutable description of keyspaces, their shards, tables and vindexes. */
@NullMarked
package io.shardgate.vschema;

import org.jspecify.annotations.NullMarked;
