/** The configuration file, read into immutable values with every default filled in. */
@NullMarked
package io.shardgate.proxy.config;

import org.jspecify.annotations.NullMarked;
