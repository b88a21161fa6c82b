package io.shardgate.routing.semantics.catalog;

import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.VSchema;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The vschema with the definitions of the tables that exist. A plan is valid for one version.
 *
 * @param version higher for each catalog that this process builds; a session's view of a catalog keeps its version
 * @param functions the names of each keyspace's stored functions, {@linkplain #folded folded}
 * @param temporary the session's temporary tables, each of which is whole on its keyspace's first shard
 * @param hidden the stored tables that temporary tables of the same name hide
 * @param onReplicas whether names follow the routing rules for replicas
 */
public record Catalog(
        long version,
        VSchema vschema,
        Map<TableName, TableSchema> tables,
        Map<String, Set<String>> functions,
        Set<TableName> temporary,
        Map<TableName, TableSchema> hidden,
        boolean onReplicas) {
    private static final AtomicLong VERSIONS = new AtomicLong();
    private static final Pattern ACCENTS = Pattern.compile("\\p{Mn}");

    public Catalog {
        tables = Map.copyOf(tables);
        functions = Map.copyOf(functions);
    }

    public Catalog(VSchema vschema, Map<TableName, TableSchema> tables, Map<String, Set<String>> functions) {
        this(VERSIONS.incrementAndGet(), vschema, tables, functions, Set.of(), Map.of(), false);
    }

    public Catalog(VSchema vschema, Map<TableName, TableSchema> tables) {
        this(vschema, tables, Map.of());
    }

    public @Nullable TableSchema table(TableName name) {
        return tables.get(name);
    }

    public boolean hasFunction(String keyspace, String name) {
        return functions.getOrDefault(keyspace, Set.of()).contains(folded(name));
    }

    /** Normalizes a routine's name, which MySQL matches without regard to case or accents. */
    public static String folded(String name) {
        return ACCENTS.matcher(Normalizer.normalize(name, Normalizer.Form.NFD))
                .replaceAll("")
                .replace('ß', 's')
                .toUpperCase(Locale.ROOT);
    }

    /** The catalog as one session sees it: its temporary tables hide the stored tables of the same names. */
    public Catalog withTemporary(Map<TableName, TableSchema> own) {
        Map<TableName, TableSchema> all = new HashMap<>(tables);
        all.putAll(own);
        Map<TableName, TableSchema> stored =
                own.keySet().stream().filter(tables::containsKey).collect(Collectors.toMap(name -> name, tables::get));
        return new Catalog(version, vschema, all, functions, Set.copyOf(own.keySet()), stored, onReplicas);
    }

    /** The catalog without temporary tables, which no foreign key can refer to. */
    public Catalog withoutTemporary() {
        if (temporary.isEmpty()) {
            return this;
        }
        Map<TableName, TableSchema> stored = new HashMap<>(tables);
        stored.keySet().removeAll(temporary);
        stored.putAll(hidden);
        return new Catalog(version, vschema, stored, functions, Set.of(), Map.of(), onReplicas);
    }

    /** The catalog as a user sees it who may use only the keyspaces of {@code visible}. */
    public Catalog limitedTo(VSchema visible) {
        return new Catalog(version, visible, tables, functions, temporary, hidden, onReplicas);
    }

    public Catalog forReplicas() {
        return new Catalog(version, vschema, tables, functions, temporary, hidden, true);
    }

    public Optional<TableName> temporaryTable(QualifiedName name, @Nullable String sessionKeyspace) {
        return Optional.ofNullable(name.keyspace() != null ? name.keyspace() : sessionKeyspace)
                .map(keyspace -> new TableName(keyspace, name.name()))
                .filter(temporary::contains);
    }
}
