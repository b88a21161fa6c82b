/** What to run for every statement of one shape. Plans are immutable and shared between sessions. */
@NullMarked
package io.shardgate.routing.plan;

import org.jspecify.annotations.NullMarked;
