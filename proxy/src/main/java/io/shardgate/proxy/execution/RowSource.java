package io.shardgate.proxy.execution;

import org.jspecify.annotations.Nullable;

/** Rows, one payload at a time. */
@FunctionalInterface
interface RowSource {
    /** Null after the last. */
    byte @Nullable [] next();
}
