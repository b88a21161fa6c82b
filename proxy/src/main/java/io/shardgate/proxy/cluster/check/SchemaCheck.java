package io.shardgate.proxy.cluster.check;

import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.schema.KeyspaceSchema;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.ForeignKey;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.FunctionalVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.key.ColumnType;
import io.shardgate.vschema.key.KeyMapper;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/** Compares a keyspace's shards with each other and with its vschema. */
final class SchemaCheck {
    private final Keyspace keyspace;
    private final Map<Shard, KeyspaceSchema> shards;
    private final List<Finding> findings = new ArrayList<>();

    private SchemaCheck(Keyspace keyspace, Map<Shard, KeyspaceSchema> shards) {
        this.keyspace = keyspace;
        this.shards = shards;
    }

    /** {@code shards} has only the shards that could be read. */
    static List<Finding> run(Keyspace keyspace, Map<Shard, KeyspaceSchema> shards) {
        return shards.isEmpty() ? List.of() : new SchemaCheck(keyspace, shards).inspectAll();
    }

    private List<Finding> inspectAll() {
        TreeSet<String> names = new TreeSet<>(keyspace.tables().keySet());
        shards.values().forEach(schema -> schema.tables().keySet().forEach(table -> names.add(table.name())));
        names.forEach(name -> inspect(new TableName(keyspace.name(), name)));
        if (shards.values().stream().map(KeyspaceSchema::functions).distinct().count() > 1) {
            findings.add(Finding.error("the shards of " + keyspace + " have different stored functions"));
        }
        if (findings.isEmpty()) {
            findings.add(Finding.ok(
                    "keyspace %s: %d tables, the same on %d shards".formatted(keyspace, names.size(), shards.size())));
        }
        return findings;
    }

    private void inspect(TableName name) {
        Map<Optional<TableSchema>, List<Shard>> variants = new LinkedHashMap<>();
        shards.forEach((shard, schema) -> variants.computeIfAbsent(
                        Optional.ofNullable(schema.tables().get(name)), unused -> new ArrayList<>())
                .add(shard));
        List<Shard> without = variants.remove(Optional.<TableSchema>empty());
        if (variants.isEmpty()) {
            findings.add(Finding.warning("table " + name + " is in the vschema, but does not exist yet"));
            return;
        }
        List<Shard> holders = keyspace.shardsOf(name.name());
        boolean isView = variants.keySet().iterator().next().orElseThrow().isView();
        if (without != null && !Collections.disjoint(without, holders)) {
            findings.add(
                    Finding.error("table " + name + " is missing on " + without + ". Run its CREATE TABLE again."));
        }
        List<TableSchema> definitions = Lists.map(variants.keySet(), Optional::orElseThrow);
        if (definitions.size() > 1) {
            findings.add(Finding.error("table %s differs in %s between %s. Run the DDL that some shards missed again."
                    .formatted(
                            name,
                            difference(definitions.get(0), definitions.get(1)),
                            Lists.join(" and ", variants.values(), List::toString))));
        }
        TableSchema schema = definitions.getFirst();
        Optional<Table> table = keyspace.table(name.name());
        if (table.isPresent()) {
            table.get().columnVindexes().forEach(vindex -> inspect(schema, vindex));
        } else if (!isView) {
            findings.add(Finding.warning(
                    "table " + name + " is not in the vschema, so it lives whole on " + holders.getFirst()));
        }
    }

    private void inspect(TableSchema table, ColumnVindex vindex) {
        List<ColumnType> types = new ArrayList<>();
        for (String name : vindex.columns()) {
            ColumnSchema column = table.column(name);
            if (column == null) {
                findings.add(Finding.error(
                        "table " + table.name() + " has no column " + name + " for its vindex " + vindex.name()));
                return;
            }
            types.add(column.type());
        }
        if (vindex.vindex() instanceof FunctionalVindex) {
            KeyMapper.of(vindex, types)
                    .advice()
                    .ifPresent(advice -> findings.add(Finding.warning("table " + table.name() + ": " + advice)));
        }
    }

    private static String difference(TableSchema one, TableSchema other) {
        return Stream.of(
                        unshared("column ", one.columns(), other.columns(), ColumnSchema::name),
                        unshared("index ", one.indexes(), other.indexes(), IndexSchema::name),
                        unshared("foreign key ", one.foreignKeys(), other.foreignKeys(), ForeignKey::name))
                .flatMap(Function.identity())
                .findFirst()
                .orElse("its column order, engine, triggers or view text");
    }

    private static <T> Stream<String> unshared(String kind, List<T> one, List<T> other, Function<T, String> name) {
        return Stream.concat(one.stream(), other.stream())
                .filter(item -> !one.contains(item) || !other.contains(item))
                .map(item -> kind + name.apply(item));
    }
}
