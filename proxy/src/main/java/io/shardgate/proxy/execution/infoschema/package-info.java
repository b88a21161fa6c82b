/** Answers queries on information_schema and performance_schema as one MySQL holding all the keyspaces would. */
@NullMarked
package io.shardgate.proxy.execution.infoschema;

import org.jspecify.annotations.NullMarked;
