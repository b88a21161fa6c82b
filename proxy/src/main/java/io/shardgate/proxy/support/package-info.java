/** What every layer may use: memory accounting, metrics, and time. */
@NullMarked
package io.shardgate.proxy.support;

import org.jspecify.annotations.NullMarked;
