package io.shardgate.routing.planner.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.ForeignKey;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.parser.DmlParser;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.TableName;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Refuses a write that would reach a reference table through a view or a cascading foreign key, if that table has
 * copies in other keyspaces that would miss the change.
 */
final class UncopiedChanges {
    private final Catalog catalog;
    private final Set<Change> seen = new HashSet<>();

    /** What a statement may do to a table's rows. */
    record Change(StoredTable table, boolean inserts, boolean deletes, Set<ColumnSchema> updated) {}

    private UncopiedChanges(Catalog catalog) {
        this.catalog = catalog;
    }

    static void refuse(Change change, Catalog catalog) {
        boolean hasSources = catalog.vschema().whole().tables().anyMatch(table -> table.source() != null);
        if (hasSources && !catalog.temporary().contains(change.table().name())) {
            new UncopiedChanges(catalog.withoutTemporary()).follow(change);
        }
    }

    private void follow(Change change) {
        if (!seen.add(change)) {
            return;
        }
        if (change.table().schema().isView()) {
            followView(change);
            return;
        }
        List<TableName> parents = Lists.map(change.table().withCopies(catalog), StoredTable::name);
        for (TableSchema child : catalog.tables().values()) {
            child.foreignKeys().stream()
                    .filter(key -> parents.contains(key.parent()))
                    .forEach(key -> followKey(change, parents, StoredTable.of(child.name(), catalog), key));
        }
    }

    private void followKey(Change change, List<TableName> parents, StoredTable child, ForeignKey key) {
        boolean byDelete = change.deletes() && !key.onDelete().isPassive();
        boolean byUpdate = !key.onUpdate().isPassive()
                && change.updated().stream()
                        .anyMatch(column -> key.parentColumns().stream().anyMatch(column.name()::equalsIgnoreCase));
        if (!byDelete && !byUpdate) {
            return;
        }
        boolean copiesFollow = child.withCopies(catalog).stream()
                .allMatch(copy -> copy.schema().foreignKeys().stream()
                        .anyMatch(other -> parents.contains(other.parent()) && actsAlike(key, other)));
        if (!copiesFollow) {
            throw ErrorCode.UNSUPPORTED.error("a change that foreign key %s cascades into only some copies of %s"
                    .formatted(key.name(), child.name().name()));
        }
        boolean deletes = byDelete && key.onDelete() == ForeignKey.Rule.CASCADE;
        follow(new Change(child, false, deletes, deletes && !byUpdate ? Set.of() : columns(child, key.columns())));
    }

    private static boolean actsAlike(ForeignKey key, ForeignKey other) {
        return key.columns().equals(other.columns())
                && key.parentColumns().equals(other.parentColumns())
                && key.onDelete() == other.onDelete()
                && key.onUpdate() == other.onUpdate();
    }

    private void followView(Change change) {
        StoredTable view = change.table();
        String definition = requireNonNull(view.schema().viewDefinition());
        if (definition.isEmpty()) {
            throw ErrorCode.UNSUPPORTED.error("writing through a view that the backend user lacks SHOW VIEW for");
        }
        Tokens tokens = Lexer.lex(definition, Dialect.DEFAULT);
        BoundStatement query = new BoundStatement(
                DmlParser.parse(tokens), tokens, catalog, view.keyspace().name());
        Block block = query.bindings().root().arms().getFirst();
        List<ColumnRef> updated = change.updated().stream()
                .map(column -> block.outputs().get(view.schema().columns().indexOf(column)))
                .flatMap(output -> Stream.ofNullable(output.column()))
                .toList();
        for (BaseTable table : block.baseTables().toList()) {
            Set<ColumnSchema> own = updated.stream()
                    .filter(column -> column.relation().equals(table))
                    .flatMap(column -> column.stored().stream())
                    .collect(Collectors.toSet());
            if (own.isEmpty() && !change.inserts() && !change.deletes()) {
                continue;
            }
            if (table.stored().withCopies(catalog).size() > 1) {
                throw ErrorCode.UNSUPPORTED.error("writing through a view of "
                        + table.stored().name().name() + ", which has copies in other keyspaces");
            }
            follow(new Change(table.stored(), change.inserts(), change.deletes(), own));
        }
    }

    private static Set<ColumnSchema> columns(StoredTable table, Collection<String> names) {
        return names.stream()
                .map(name -> requireNonNull(table.schema().column(name)))
                .collect(Collectors.toSet());
    }
}
