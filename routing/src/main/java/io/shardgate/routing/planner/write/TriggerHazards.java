package io.shardgate.routing.planner.write;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.planner.statement.TriggerBody;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.semantics.catalog.Trigger;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the writes that must be refused because of triggers on the shards. A trigger sees only its own shard, and runs
 * after the proxy has routed the row, generated its id, checked its unique keys and written its lookup entries.
 */
public final class TriggerHazards {
    private static final Set<String> UNREPEATABLE = Set.of("RAND", "RANDOM_BYTES", "SYSDATE", "UUID", "UUID_SHORT");

    private final Catalog catalog;
    private final Map<Shard, List<Trigger>> triggers;
    private final Map<Shard, String> databases;
    private final Map<Trigger, TriggerBody> bodies = new HashMap<>();
    private final Set<Trigger> visiting = new HashSet<>();

    private TriggerHazards(Catalog catalog, Map<Shard, List<Trigger>> triggers, Map<Shard, String> databases) {
        this.catalog = catalog;
        this.triggers = triggers;
        this.databases = databases;
    }

    /**
     * Maps each table and event that must be refused to the reason.
     *
     * @param triggers the triggers of each shard that has answered, in firing order
     */
    public static Map<AccessedTables.Firing, String> find(
            Catalog catalog, Map<Shard, List<Trigger>> triggers, Map<Shard, String> databases) {
        Map<AccessedTables.Firing, String> found = new HashMap<>();
        if (triggers.values().stream().allMatch(List::isEmpty)) {
            return found;
        }
        TriggerHazards hazards = new TriggerHazards(catalog, triggers, databases);
        for (TableName name : catalog.tables().keySet()) {
            for (Trigger.Event event : Trigger.Event.values()) {
                hazards.of(StoredTable.of(name, catalog), event)
                        .ifPresent(reason -> found.put(new AccessedTables.Firing(name, event), reason));
            }
        }
        return found;
    }

    /** Whether the trigger may leave a row on the wrong shard, or duplicate a unique key of another shard. */
    public static boolean mayBreakKeys(Trigger trigger, Catalog catalog) {
        try {
            WriteTarget target = WriteTargets.of(StoredTable.of(trigger.table(), catalog), catalog);
            TriggerBody body = TriggerBody.of(trigger);
            Set<ColumnSchema> changed = changedBy(body, target.schema());
            return body.callsProcedure()
                    || !Collections.disjoint(changed, target.shardingColumns())
                    || target.checkedKeys().stream().anyMatch(key -> !Collections.disjoint(changed, key.columns()));
        } catch (SqlError unreadable) {
            return true;
        }
    }

    /** The unique keys that the proxy enforces across shards, which a trigger could break unnoticed. */
    public static List<IndexSchema> checkedKeys(StoredTable table, Catalog catalog) {
        return Lists.map(WriteTargets.of(table, catalog).checkedKeys(), WriteTarget.UniqueKey::index);
    }

    private static Set<ColumnSchema> changedBy(TriggerBody body, TableSchema schema) {
        return WriteTargets.affectedBy(
                Lists.flatMap(body.assigned(), name -> Stream.ofNullable(schema.column(name))), schema);
    }

    private Optional<String> of(StoredTable table, Trigger.Event event) {
        try {
            return ofCopies(table, event).or(() -> ofLookupTables(table));
        } catch (SqlError unreadable) {
            return Optional.of("its triggers can't be judged: " + unreadable.getMessage());
        }
    }

    private Optional<String> ofCopies(StoredTable table, Trigger.Event event) {
        List<StoredTable> copies = table.withCopies(catalog);
        Set<List<String>> changesToRows = new HashSet<>();
        for (StoredTable copy : copies) {
            Set<List<String>> variants = new HashSet<>();
            for (Shard shard : Lists.filter(copy.shards(), triggers::containsKey)) {
                List<Trigger> fired = on(copy, shard)
                        .filter(trigger -> trigger.event() == event)
                        .toList();
                for (Trigger trigger : fired) {
                    Optional<String> hazard = of(trigger, copy, shard);
                    if (hazard.isPresent()) {
                        return Optional.of("trigger " + trigger.name() + " on shard " + shard + " " + hazard.get());
                    }
                }
                variants.add(texts(fired.stream()));
                changesToRows.add(texts(fired.stream()
                        .filter(trigger -> !body(trigger).assigned().isEmpty())));
            }
            if (variants.size() > 1) {
                return Optional.of("the shards of " + copy.name() + " have different triggers");
            }
        }
        return changesToRows.size() > 1 ? Optional.of("its copies have different triggers") : Optional.empty();
    }

    /** A write also writes the table's owned lookups, so triggers on the lookup tables count too. */
    private Optional<String> ofLookupTables(StoredTable table) {
        return table.table().columnVindexes().stream()
                .filter(ColumnVindex::owned)
                .map(ColumnVindex::vindex)
                .flatMap(vindex -> vindex instanceof LookupVindex lookup ? Stream.of(lookup.table()) : Stream.empty())
                .filter(name -> catalog.table(name) != null)
                .map(name -> StoredTable.of(name, catalog))
                .flatMap(lookup -> lookup.shards().stream()
                        .flatMap(shard -> on(lookup, shard)
                                .filter(trigger -> !body(trigger).assigned().isEmpty()
                                        || of(trigger, lookup, shard).isPresent())))
                .findFirst()
                .map(trigger -> "trigger " + trigger.name() + " interferes with lookup table " + trigger.table());
    }

    private Optional<String> of(Trigger trigger, StoredTable table, Shard shard) {
        // Stop at a cycle: triggers may write to each other's tables.
        if (!visiting.add(trigger)) {
            return Optional.empty();
        }
        try {
            TriggerBody body = body(trigger);
            WriteTarget target = WriteTargets.of(table, catalog);
            return ofRow(trigger, body, target)
                    .or(() -> ofCalls(body, table, target))
                    .or(() -> body.tables().stream()
                            .flatMap(name -> ofOtherTable(name, body, table, shard).stream())
                            .findFirst());
        } finally {
            visiting.remove(trigger);
        }
    }

    private static Optional<String> ofRow(Trigger trigger, TriggerBody body, WriteTarget target) {
        Set<ColumnSchema> changed = changedBy(body, target.schema());
        List<ColumnSchema> guarded =
                trigger.event() == Trigger.Event.INSERT ? target.keyColumns() : target.guardedColumns();
        ColumnSchema id = target.id();
        boolean seesIdEarly = id != null
                && trigger.before()
                && trigger.event() == Trigger.Event.INSERT
                && body.mentioned().stream().anyMatch(id.name()::equalsIgnoreCase);
        return Lists.find(guarded, changed::contains)
                .map(column -> "changes column " + column.name() + ", which the proxy keeps right across shards")
                .or(() ->
                        seesIdEarly ? Optional.of("would see the generated id where MySQL shows 0") : Optional.empty());
    }

    private Optional<String> ofCalls(TriggerBody body, StoredTable table, WriteTarget target) {
        if (!table.keyspace().sharded() && !target.isReplicated()) {
            return Optional.empty();
        }
        if (body.callsProcedure()) {
            return Optional.of("calls a procedure, which would see one shard alone");
        }
        for (TriggerBody.Name call : body.calls()) {
            boolean stored = !call.database().isEmpty()
                    || catalog.hasFunction(table.keyspace().name(), call.name());
            if (stored && !body.tables().contains(call)) {
                return Optional.of("calls stored function " + call + ", which would see one shard alone");
            }
            if (target.isReplicated() && UNREPEATABLE.contains(call.name().toUpperCase(Locale.ROOT))) {
                return Optional.of("calls " + call + ", which would differ between the copies");
            }
        }
        return body.sessionUse().map(use -> "uses " + use + " of a connection that is not the client's");
    }

    private Optional<String> ofOtherTable(TriggerBody.Name name, TriggerBody body, StoredTable table, Shard shard) {
        boolean onOneShard = table.shards().size() == 1;
        String refusal = "uses table " + name + ", which is not whole on that shard alone";
        if (!name.database().isEmpty() && !name.database().equals(databases.get(shard))) {
            return onOneShard && !databases.containsValue(name.database())
                    ? Optional.empty()
                    : Optional.of("uses table " + name + " of another database");
        }
        TableName otherName = new TableName(table.keyspace().name(), name.name());
        if (catalog.table(otherName) == null) {
            // The name may be an alias or a character set, but may also be a table that only this shard has.
            return body.writes() && !onOneShard ? Optional.of(refusal) : Optional.empty();
        }
        StoredTable other = StoredTable.of(otherName, catalog);
        boolean whole = other.shards().equals(List.of(shard)) || other.table().kind() == Table.Kind.REFERENCE;
        if (!whole || (other.schema().isView() && table.keyspace().sharded())) {
            return Optional.of(refusal);
        }
        if (!body.writes()) {
            return Optional.empty();
        }
        WriteTarget written = WriteTargets.of(other, catalog);
        if (!onOneShard
                || written.isReplicated()
                || !written.keyColumns().isEmpty()
                || !other.ownedLookupsHeld(catalog).isEmpty()) {
            return Optional.of("may write table " + name + ", whose copies, ids or lookups the proxy keeps");
        }
        return on(other, shard)
                .flatMap(next -> of(next, other, shard).stream()
                        .map(hazard -> "may fire trigger " + next.name() + ", which " + hazard))
                .findFirst();
    }

    private Stream<Trigger> on(StoredTable table, Shard shard) {
        return triggers.getOrDefault(shard, List.of()).stream()
                .filter(trigger -> trigger.table().equals(table.name()));
    }

    private List<String> texts(Stream<Trigger> fired) {
        return fired.map(trigger -> trigger.before() + " " + body(trigger).text())
                .toList();
    }

    private TriggerBody body(Trigger trigger) {
        return bodies.computeIfAbsent(trigger, TriggerBody::of);
    }
}
