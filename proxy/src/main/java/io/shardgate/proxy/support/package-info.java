/** What every layer may use: memory accounting and metrics. */
@NullMarked
package io.shardgate.proxy.support;

import org.jspecify.annotations.NullMarked;
