/** The command line: serve, check and demo. */
@NullMarked
package io.shardgate.proxy.cli;

import org.jspecify.annotations.NullMarked;
