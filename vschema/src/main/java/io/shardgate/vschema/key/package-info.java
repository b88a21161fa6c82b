/** Makes values that are equal in MySQL meet: maps them to keyspace ids by their column's type. */
@NullMarked
package io.shardgate.vschema.key;

import org.jspecify.annotations.NullMarked;
