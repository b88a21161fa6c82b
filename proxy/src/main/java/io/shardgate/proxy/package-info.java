/** The proxy as a whole: starts its parts, and stops them in order. */
@NullMarked
package io.shardgate.proxy;

import org.jspecify.annotations.NullMarked;
