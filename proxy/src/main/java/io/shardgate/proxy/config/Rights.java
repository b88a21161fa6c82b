package io.shardgate.proxy.config;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a user may do.
 *
 * @param keyspaces null for all of them
 */
public record Rights(@Nullable Set<String> keyspaces, boolean readOnly) {}
