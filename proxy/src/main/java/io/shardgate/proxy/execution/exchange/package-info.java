/** Runs the steps of an exchange plan: reads each fragment, and gathers, broadcasts or redistributes its rows. */
@NullMarked
package io.shardgate.proxy.execution.exchange;

import org.jspecify.annotations.NullMarked;
