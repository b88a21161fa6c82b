/** The errors that clients see, with MySQL's numbers. */
@NullMarked
package io.shardgate.routing.error;

import org.jspecify.annotations.NullMarked;
