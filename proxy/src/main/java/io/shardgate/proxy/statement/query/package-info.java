/** The way down of every read and write: planning, admission, and then the plan's tier. */
@NullMarked
package io.shardgate.proxy.statement.query;

import org.jspecify.annotations.NullMarked;
