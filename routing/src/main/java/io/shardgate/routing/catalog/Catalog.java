package io.shardgate.routing.catalog;

import io.shardgate.vschema.TableName;
import io.shardgate.vschema.VSchema;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The vschema with the definitions of the tables that exist. A plan is valid for the instance it was made from.
 *
 * @param functions the upper-case names of each keyspace's stored functions
 */
public record Catalog(VSchema vschema, Map<TableName, TableSchema> tables, Map<String, Set<String>> functions) {
    public Catalog {
        tables = Map.copyOf(tables);
        functions = Map.copyOf(functions);
    }

    public Catalog(VSchema vschema, Map<TableName, TableSchema> tables) {
        this(vschema, tables, Map.of());
    }

    public @Nullable TableSchema table(TableName name) {
        return tables.get(name);
    }

    public boolean hasFunction(String keyspace, String name) {
        return functions.getOrDefault(keyspace, Set.of()).contains(name.toUpperCase(Locale.ROOT));
    }
}
