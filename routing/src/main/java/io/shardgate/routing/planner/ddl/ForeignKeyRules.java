package io.shardgate.routing.planner.ddl;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.ForeignKey;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.key.KeyMapper;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refuses foreign keys that the shards, each alone, can't enforce. */
public final class ForeignKeyRules {
    private final Keyspace keyspace;
    private final Map<TableName, TableSchema> tables;

    private ForeignKeyRules(Keyspace keyspace, Map<TableName, TableSchema> tables) {
        this.keyspace = keyspace;
        this.tables = tables;
    }

    /** Validates the foreign keys from and to the changed table. Only problems that the change adds are refused. */
    public static void check(TableChange change, Catalog catalog) {
        StoredTable after = change.after();
        StoredTable before = change.before();
        Map<TableName, TableSchema> tables = new HashMap<>(catalog.tables());
        tables.compute(after.name(), (name, known) -> before == null ? null : before.schema());
        ForeignKeyRules rules = new ForeignKeyRules(after.keyspace(), tables);
        List<String> known = rules.problems(after.name());
        tables.put(after.name(), after.schema());
        for (String problem : rules.problems(after.name())) {
            if (!known.contains(problem)) {
                throw ErrorCode.DEFINITION_REFUSED.error(after.name(), problem);
            }
        }
    }

    /** Why a foreign key would be refused, worded to follow the key's name in a sentence. */
    public static Optional<String> problem(StoredTable child, ForeignKey key, Catalog catalog) {
        return new ForeignKeyRules(child.keyspace(), catalog.tables()).problem(child, key);
    }

    private List<String> problems(TableName changed) {
        List<String> problems = new ArrayList<>();
        for (TableSchema child : tables.values()) {
            for (ForeignKey key : child.foreignKeys()) {
                if (child.name().equals(changed) || key.parent().equals(changed)) {
                    String from = child.name().name() + listed(key.columns());
                    String to = key.parent().name() + listed(key.parentColumns());
                    problem(new StoredTable(keyspace, table(child.name()), child), key)
                            .ifPresent(reason ->
                                    problems.add("the foreign key from " + from + " to " + to + " " + reason));
                }
            }
        }
        return problems;
    }

    private Optional<String> problem(StoredTable child, ForeignKey key) {
        if (keyspace.foreignKeyMode() == Keyspace.ForeignKeyMode.DISALLOW) {
            return Optional.of("is not allowed under foreign_key_mode: disallow");
        }
        Table parent = table(key.parent());
        if (keyspace.shards().size() == 1) {
            return cascadeProblem(child, key);
        }
        if (parent.kind() != Table.Kind.SHARDED) {
            return keyspace.shardsOf(parent).containsAll(child.shards())
                    ? cascadeProblem(child, key)
                    : Optional.of("can't be enforced, as the parent is not on every shard that has the child."
                            + " Make the parent a reference table");
        }
        return child.table().kind() == Table.Kind.SHARDED && isColocated(child, parent, key)
                ? cascadeProblem(child, key)
                : Optional.of("can't be enforced, as a row and its parent may be on different shards. Shard both"
                        + " tables by one vindex on the key's columns, or make the parent a reference table");
    }

    private boolean isColocated(StoredTable child, Table parent, ForeignKey key) {
        ColumnVindex own = child.primaryVindex();
        List<String> referred = Lists.flatMap(
                own.columns(),
                column -> IntStream.range(0, key.columns().size())
                        .filter(index -> key.columns().get(index).equalsIgnoreCase(column))
                        .mapToObj(index -> key.parentColumns().get(index).toLowerCase(Locale.ROOT)));
        return parent.columnVindexes().stream()
                .filter(theirs -> Lists.map(theirs.columns(), name -> name.toLowerCase(Locale.ROOT))
                        .equals(referred))
                .anyMatch(theirs -> placesAlike(child, parent, theirs));
    }

    private boolean placesAlike(StoredTable child, Table parent, ColumnVindex theirs) {
        ColumnVindex own = child.primaryVindex();
        if (own.vindex() instanceof LookupVindex || theirs.vindex() instanceof LookupVindex) {
            return own.vindex().equals(theirs.vindex());
        }
        // The parent may not exist yet, as in a dump. The key is validated again when the parent is created.
        TableSchema schema = tables.get(parent.name());
        KeyMapper mapper = schema == null
                ? KeyMapper.of(theirs, Lists.map(child.vindexColumns(own), ColumnSchema::type))
                : new StoredTable(keyspace, parent, schema).mapper(theirs);
        return theirs.primary() && child.mapper(own).colocatesWith(mapper);
    }

    /** A shard runs a cascade without the proxy, so it must not affect vindexes or cross-shard unique keys. */
    private static Optional<String> cascadeProblem(StoredTable child, ForeignKey key) {
        boolean changes = key.onUpdate() == ForeignKey.Rule.CASCADE;
        boolean clears = key.onUpdate() == ForeignKey.Rule.SET_NULL || key.onDelete() == ForeignKey.Rule.SET_NULL;
        for (ColumnVindex vindex : child.table().columnVindexes()) {
            if ((changes || clears) && overlap(vindex.columns().stream(), key)) {
                return Optional.of(
                        "has an action that would change a column of vindex '" + vindex.name() + "'. Use RESTRICT");
            }
            if (vindex.owned() && key.onDelete() == ForeignKey.Rule.CASCADE) {
                return Optional.of("would delete rows without their entries in lookup vindex '" + vindex.name()
                        + "'. Use RESTRICT");
            }
        }
        return child.schema().indexes().stream()
                .filter(index -> changes && UniqueKeyChecks.spansShards(child, index))
                .filter(index -> index.parts().stream().anyMatch(part -> part.column() == null)
                        || overlap(index.parts().stream().map(IndexSchema.Part::column), key))
                .findFirst()
                .map(index ->
                        "has a cascade that could break unique key " + index.name() + " across shards. Use RESTRICT");
    }

    private static boolean overlap(Stream<? extends @Nullable String> columns, ForeignKey key) {
        return columns.anyMatch(column -> key.columns().stream().anyMatch(own -> own.equalsIgnoreCase(column)));
    }

    private Table table(TableName name) {
        return keyspace.table(name.name()).orElseGet(() -> Table.unlisted(name));
    }

    private static String listed(List<String> columns) {
        return "(" + String.join(", ", columns) + ")";
    }
}
