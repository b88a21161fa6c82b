package io.shardgate.proxy.cluster.membership;

import static java.util.stream.Collectors.toSet;

import io.shardgate.routing.plan.AccessedTables.Use;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.VSchema;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A hold on clients' statements. New transactions that conflict with it wait, and open transactions drain.
 *
 * @param uses the hold conflicts with a statement as these uses of tables would
 * @param shards if not empty, work that stays on one other shard is exempt
 * @param limit how long a held client waits before it gets a retryable error; null for LOCK TABLES
 * @param ticket of two conflicting LOCK TABLES, the lower ticket goes first
 */
public record TableHold(
        Set<Use> uses, Set<String> shards, @Nullable Duration limit, long ticket) {
    public static final String KIND = "tables";
    private static final int TICKET_RANDOM_BITS = 20;
    private static final int HEAD = 3;
    private static final int NAMES_PER_USE = 4;

    /** Also holds the tables whose statements reach these tables through a lookup vindex or a reference copy. */
    public static TableHold onTables(VSchema vschema, Set<TableName> tables, Duration limit) {
        Stream<Use> uses = Stream.concat(tables.stream(), dependents(vschema, tables::contains))
                .map(table -> new Use(table, true, false));
        return new TableHold(uses.collect(toSet()), Set.of(), limit, 0);
    }

    public static TableHold onKeyspaces(VSchema vschema, Set<String> keyspaces, Duration limit) {
        Stream<Use> uses = Stream.concat(
                keyspaces.stream().map(Use::ofRoutine),
                dependents(vschema, table -> keyspaces.contains(table.keyspace()))
                        .map(table -> new Use(table, true, false)));
        return new TableHold(uses.collect(toSet()), Set.of(), limit, 0);
    }

    /** Work on several shards of these shards' keyspaces is held too, as its shards aren't known at admission. */
    public static TableHold onShards(VSchema vschema, Set<Shard> shards, Duration limit) {
        Set<String> keyspaces = shards.stream().map(Shard::keyspace).collect(toSet());
        Set<String> names = shards.stream().map(Shard::toString).collect(toSet());
        return new TableHold(onKeyspaces(vschema, keyspaces, limit).uses(), names, limit, 0);
    }

    /** The clock only makes the order fair. Any order of tickets is safe. */
    public static TableHold ofLocks(Set<Use> locks) {
        long ticket = System.currentTimeMillis() << TICKET_RANDOM_BITS
                | ThreadLocalRandom.current().nextInt(1 << TICKET_RANDOM_BITS);
        return new TableHold(locks, Set.of(), null, ticket);
    }

    public static TableHold of(Hold hold) {
        List<String> names = hold.names();
        int firstUse = HEAD + Integer.parseInt(names.get(2));
        Set<Use> uses = new HashSet<>();
        for (int at = firstUse; at < names.size(); at += NAMES_PER_USE) {
            uses.add(new Use(
                    new TableName(names.get(at), names.get(at + 1)),
                    Boolean.parseBoolean(names.get(at + 2)),
                    Boolean.parseBoolean(names.get(at + 3))));
        }
        return new TableHold(
                uses,
                Set.copyOf(names.subList(HEAD, firstUse)),
                names.get(0).isEmpty() ? null : Duration.parse(names.get(0)),
                Long.parseLong(names.get(1)));
    }

    public Hold toHold() {
        List<Object> names = new ArrayList<>(List.of(limit == null ? "" : limit, ticket, shards.size()));
        names.addAll(shards);
        uses.forEach(
                use -> names.addAll(List.of(use.table().keyspace(), use.table().name(), use.write(), use.opaque())));
        return new Hold(KIND, names.stream().map(Object::toString).toList());
    }

    public boolean isLock() {
        return limit == null;
    }

    /** {@code onlyShard} is the one shard that the work stays on, if there is one. */
    public boolean conflictsWith(Set<Use> work, @Nullable Shard onlyShard) {
        return (shards.isEmpty() || onlyShard == null || shards.contains(onlyShard.toString()))
                && work.stream().anyMatch(use -> uses.stream().anyMatch(use::conflictsWith));
    }

    private static Stream<TableName> dependents(VSchema vschema, Predicate<TableName> held) {
        Stream<TableName> lookupUsers = vschema.lookups()
                .filter(lookup -> held.test(lookup.vindex().table()))
                .flatMap(lookup -> lookup.users().stream().map(Table::name));
        Stream<TableName> references = vschema.keyspaces().values().stream()
                .flatMap(keyspace -> keyspace.tables().values().stream())
                .filter(table -> table.source() != null && (held.test(table.name()) || held.test(table.source())))
                .flatMap(table -> Stream.of(table.name(), table.source()));
        return Stream.concat(lookupUsers, references);
    }
}
