package io.shardgate.proxy.execution;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.shardgate.proxy.cluster.placement.PlacementChange;
import io.shardgate.proxy.cluster.placement.RetypedKeys;
import io.shardgate.proxy.cluster.trigger.TriggerWatch;
import io.shardgate.proxy.transaction.Restart;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes sure that what a plan assumes of its tables still holds on the shards. */
public final class TableChecks {
    private static final int REMEMBERED_DEFINITIONS = 10_000;

    private final RetypedKeys retypedKeys;
    private final TriggerWatch triggers;
    private volatile @Nullable PlacementChange superseded;
    /** The catalog's definition of a table for each SHOW CREATE TABLE text, which saves a refresh. */
    private final Cache<Shown, TableSchema> known =
            Caffeine.newBuilder().maximumSize(REMEMBERED_DEFINITIONS).build();

    private record Shown(TableName table, String text) {}

    public TableChecks(RetypedKeys retypedKeys, TriggerWatch triggers) {
        this.triggers = triggers;
        this.retypedKeys = retypedKeys;
    }

    public RetypedKeys retypedKeys() {
        return retypedKeys;
    }

    public TriggerWatch triggers() {
        return triggers;
    }

    /** Tells of the newest topology, while work goes on under this generation's. */
    public void supersede(PlacementChange change) {
        superseded = change;
    }

    /** Never blocks. Throws if a later topology has moved the table, or would have a transaction write it differently. */
    void requireCurrent(StatementContext context, AccessedTables.Use use) {
        PlacementChange change = superseded;
        if (change != null
                && (change.moves(use.table())
                        || (use.write()
                                && context.transactions().isOpen()
                                && change.redefined().contains(use.table())))) {
            throw ErrorCode.PLACED_OTHERWISE.error(use.table());
        }
    }

    /** Never blocks: whether {@link #requireRoutable} is sure to pass without reading the shards. */
    public static boolean isKnownRoutable(StatementContext context, AccessedTables accessed) {
        if (context.session().targetShard() != null) {
            // Such a session isn't routed, which lets it move misplaced rows.
            return true;
        }
        TableChecks checks = context.services().checks();
        for (AccessedTables.Use use : accessed.uses()) {
            if (checks.retypedKeys.isInDoubt(use.table())) {
                return false;
            }
        }
        return checks.triggers.isHarmless(accessed.firings());
    }

    /** Throws if a trigger, or a vindex column with a new type, would make the statement's routes wrong. */
    public static void requireRoutable(StatementContext context, AccessedTables accessed) {
        if (!isKnownRoutable(context, accessed)) {
            TableChecks checks = context.services().checks();
            checks.triggers.require(accessed.firings());
            accessed.uses().forEach(use -> checks.retypedKeys.requireSound(use.table()));
        }
    }

    /**
     * Refreshes the catalog and restarts the query unless the tables are still defined as in the pinned catalog. A plan
     * that copies rows spells out their columns, so it can't wait for the next periodic refresh.
     */
    void requireAsPlanned(StatementContext context, AccessedTables accessed) {
        Catalog planned = context.catalog();
        Map<List<Shard>, List<TableName>> byShards = accessed.uses().stream()
                .map(AccessedTables.Use::table)
                .distinct()
                .filter(table -> planned.table(table) != null)
                .collect(Collectors.groupingBy(
                        table -> StoredTable.of(table, planned).shards()));
        boolean same = true;
        for (Map.Entry<List<Shard>, List<TableName>> neighbours : byShards.entrySet()) {
            List<TableName> tables = neighbours.getValue();
            List<String> names = Lists.map(tables, TableName::name);
            List<String> texts = context.transactions()
                    .withConnection(neighbours.getKey(), connection -> ShownDefinition.of(connection, names));
            for (int index = 0; index < tables.size(); index++) {
                same &= isAsPlanned(new Shown(tables.get(index), texts.get(index)), planned, context);
            }
        }
        if (!same) {
            throw new Restart(Restart.Reason.SCHEMA_CHANGED, ErrorCode.SCHEMA_CHANGED.error());
        }
    }

    private boolean isAsPlanned(Shown shown, Catalog planned, StatementContext context) {
        TableName table = shown.table();
        TableSchema assumed = requireNonNull(planned.table(table));
        if (assumed.equals(known.getIfPresent(shown))) {
            return true;
        }
        TableSchema actual = context.refreshed(table).table(table);
        if (actual != null) {
            known.put(shown, actual);
        }
        return assumed.equals(actual);
    }
}
