package io.shardgate.proxy.statement.ddl;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.lookup.LookupStates;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.ids.Ids;
import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.planner.ddl.DdlPlan;
import io.shardgate.routing.planner.ddl.TableChange;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.KeyspaceLookup;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Keeps id counters, sequences and lookup vindexes in step with a schema change. */
final class Dependents {
    private static final Set<Ddl.Kind> EMPTYING = Set.of(Ddl.Kind.TRUNCATE_TABLE, Ddl.Kind.DROP_TABLE);

    private final StatementContext context;
    private final ControlPlane control;
    private final Ids ids;
    private final Ddl ddl;
    private final DdlPlan plan;
    private final SchemaChange change;
    private final Set<TableName> touched;

    /** Whether the statement is CREATE TABLE IF NOT EXISTS for a table that all its shards already have. */
    private final boolean changesNothing;

    /** The next id of each renamed table, by its new name. */
    private final Map<TableName, BigInteger> nextIds = new HashMap<>();

    private final Set<KeyspaceLookup> damaged = new HashSet<>();

    Dependents(StatementContext context, Definitions definitions, Ddl ddl, DdlPlan plan, SchemaChange change) {
        this.context = context;
        this.control = definitions.control();
        this.ids = definitions.ids();
        this.ddl = ddl;
        this.plan = plan;
        this.change = change;
        this.touched = plan.tables().stream().map(Table::name).collect(Collectors.toSet());
        this.changesNothing = ddl.kind() == Ddl.Kind.CREATE_TABLE && ddl.conditional() && change.findsTableEverywhere();
    }

    /** Runs before the DDL, so that ids stay unique and damaged lookups are distrusted even if the DDL stops midway. */
    void prepare(Optional<TableChange> tableChange) {
        for (DdlPlan.Rename rename : plan.renames()) {
            stored(rename.from().name())
                    .filter(table -> table.generatedIdColumn().isPresent())
                    .map(ids::firstFree)
                    .ifPresent(next -> {
                        control.counters().raise(rename.to().name(), next);
                        if (!ddl.mentionsAutoIncrement()) {
                            nextIds.put(rename.to().name(), next);
                        }
                    });
        }
        for (KeyspaceLookup lookup : lookups()) {
            if (damages(lookup, tableChange)) {
                damaged.add(lookup);
                if (!plan.renames().isEmpty() || isInUse(lookup)) {
                    control.lookups().distrust(lookup.keyspace(), lookup.vindex());
                }
            }
        }
    }

    /** Whether the lookup table may lack entries after the change. */
    private boolean damages(KeyspaceLookup lookup, Optional<TableChange> tableChange) {
        LookupVindex vindex = lookup.vindex();
        if (!plan.renames().isEmpty()) {
            return true;
        }
        if (!touched.contains(vindex.table())) {
            // The existing rows have no lookup entries for a vindex column that this change adds or redefines.
            return tableChange
                    .filter(table -> table.before() != null
                            && table.after().table().use(vindex).columns().stream()
                                    .anyMatch(column -> !table.keeps(column)))
                    .isPresent();
        }
        return switch (ddl.kind()) {
            case ALTER_TABLE ->
                ddl.dropsRows()
                        || tableChange
                                .filter(table -> table.keeps(vindex.to())
                                        && vindex.from().stream().allMatch(table::keeps))
                                .isEmpty();
            case CREATE_TABLE -> stored(vindex.table()).isEmpty();
            default -> true;
        };
    }

    void applyAfter() {
        if (changesNothing) {
            return;
        }
        boolean restartsIds = ddl.kind() != Ddl.Kind.ALTER_TABLE
                || ddl.mentionsAutoIncrement()
                || !plan.renames().isEmpty();
        for (Table table : plan.tables()) {
            ids.forgetSequence(table.name());
            // A dropped table is skipped: its counter restarts when a table of that name next appears.
            if (restartsIds
                    && stored(table.name())
                            .flatMap(StoredTable::generatedIdColumn)
                            .isPresent()) {
                ids.restart(table.name());
                Optional.ofNullable(nextIds.get(table.name()))
                        .ifPresent(next -> control.counters().raise(table.name(), next));
            }
        }
        for (KeyspaceLookup lookup : lookups()) {
            if (!isInUse(lookup)) {
                markComplete(lookup);
            } else if (damaged.contains(lookup)) {
                control.lookups().distrust(lookup.keyspace(), lookup.vindex());
            }
        }
    }

    /** Marks a lookup complete because no row needs an entry. Truncates its table if the owner was just emptied. */
    private void markComplete(KeyspaceLookup lookup) {
        LookupStates states = control.lookups();
        LookupVindex vindex = lookup.vindex();
        Optional<StoredTable> backing = stored(vindex.table());
        boolean emptiesOwner = EMPTYING.contains(ddl.kind())
                && plan.targets().stream()
                        .anyMatch(table -> table.columnVindexes().stream()
                                .anyMatch(use -> use.owned() && use.vindex().equals(vindex)));
        if (emptiesOwner
                && backing.isPresent()
                && context.catalog()
                                .vschema()
                                .lookups()
                                .filter(other -> other.vindex().table().equals(vindex.table()))
                                .count()
                        == 1) {
            states.distrust(lookup.keyspace(), vindex);
            OwnStatements.onEveryShard(
                    context,
                    backing.get(),
                    "TRUNCATE TABLE " + SqlTemplate.quote(vindex.table().name()));
            if (ddl.kind() == Ddl.Kind.TRUNCATE_TABLE) {
                // Truncate the owner again: a row inserted between the two TRUNCATEs has lost its lookup entry.
                change.repeat();
            }
        }
        states.trust(lookup.keyspace(), vindex);
    }

    private boolean isInUse(KeyspaceLookup lookup) {
        return lookup.users().stream()
                .anyMatch(user -> OwnStatements.hasRows(
                        context, user.name(), lookup.keyspace().shards(), "TRUE"));
    }

    /** The lookup vindexes whose backing table, or any table that uses them, is part of the change. */
    private List<KeyspaceLookup> lookups() {
        return context.catalog()
                .vschema()
                .lookups()
                .filter(lookup -> touched.contains(lookup.vindex().table())
                        || lookup.users().stream().map(Table::name).anyMatch(touched::contains))
                .toList();
    }

    private Optional<StoredTable> stored(TableName name) {
        Catalog catalog = context.catalog();
        return Optional.ofNullable(catalog.table(name)).map(schema -> StoredTable.of(name, catalog));
    }
}
