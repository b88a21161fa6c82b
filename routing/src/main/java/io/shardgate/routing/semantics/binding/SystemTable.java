package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Source;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A reference to information_schema or performance_schema, whose rows the proxy supplies. Names are upper case. */
public record SystemTable(String schema, String name, Source.Table source, Block block) {
    public static final String INFORMATION_SCHEMA = "information_schema";

    static Optional<SystemTable> of(Source.Table source, @Nullable String sessionKeyspace, Block block) {
        String schema = source.name().keyspace() != null ? source.name().keyspace() : sessionKeyspace;
        return Optional.ofNullable(schema)
                .filter(name -> name.equalsIgnoreCase(INFORMATION_SCHEMA) || name.equals("performance_schema"))
                .map(name -> new SystemTable(
                        name.toUpperCase(Locale.ROOT), source.name().name().toUpperCase(Locale.ROOT), source, block));
    }
}
