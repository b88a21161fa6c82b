package io.shardgate.routing.sql.syntax;

import org.jspecify.annotations.Nullable;

/** {@code name} or {@code keyspace.name}, as written. A keyspace is the span's first token. */
public record QualifiedName(Span span, @Nullable String keyspace, String name) {}
