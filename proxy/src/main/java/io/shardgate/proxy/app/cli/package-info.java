/** The command line, with a class for each command. */
@NullMarked
package io.shardgate.proxy.app.cli;

import org.jspecify.annotations.NullMarked;
