package io.shardgate.integration.random;

import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.random.Table.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Two keyspaces with empty tables of every layout. Worlds with different names can share a proxy. */
final class WriteWorld {
    static final List<View> VIEWS = List.of(
            View.ofTwoIntegers("joined_view", "SELECT a.id AS n, b.k AS m FROM t1 a LEFT JOIN t2 b ON b.id = a.k"),
            View.ofTwoIntegers("grouped_view", "SELECT k AS n, COUNT(*) AS m FROM t3 GROUP BY k"));

    static final String WRITABLE_VIEW = "viewed_t4";

    private final String collation;
    private final String home;
    private final String away;
    private final List<Table> tables = new ArrayList<>();
    private final List<Keyspace> keyspaces;

    WriteWorld(Dice dice, String name) {
        collation = dice.of("utf8mb4_0900_ai_ci", "utf8mb4_0900_ai_ci", "utf8mb4_general_ci", "utf8mb4_0900_as_cs");
        home = "home_" + name;
        away = "away_" + name;
        Tables made = new Tables(dice, collation);
        tables.add(made.sharded("", "t1", "id", false));
        tables.add(made.sharded("", "t2", dice.of("id", "k", "k", "s"), false));
        tables.add(made.sharded("", "t3", dice.of("id", "id", "k", "s"), true));
        tables.add(made.whole("", "copied", Layout.Whole.REFERENCE));
        tables.add(made.whole("", "whole", dice.of(List.of(Layout.Whole.FIRST_SHARD, Layout.Whole.LAST_SHARD))));
        boolean awayIsSharded = dice.percent(35);
        String qualifier = away + ".";
        tables.add(
                awayIsSharded
                        ? made.sharded(qualifier, "t4", dice.of("id", "k"), dice.percent(30))
                        : made.whole(qualifier, "t4", Layout.Whole.FIRST_SHARD));
        tables.add(made.whole(qualifier, "shared", awayIsSharded ? Layout.Whole.REFERENCE : Layout.Whole.SOURCE));
        Keyspace second = awayIsSharded
                ? sharded(away, 2, storedIn(away))
                : new Keyspace(away, List.of("-"), "tables: {shared: {}}\n", creations(storedIn(away)));
        keyspaces = List.of(
                second.with("CREATE VIEW " + WRITABLE_VIEW + " AS SELECT * FROM t4"),
                sharded(home, dice.between(2, 4), storedIn(home))
                        .with(VIEWS.stream().map(view -> view.creation().text()).toArray(String[]::new)));
    }

    /** The table of which {@link #WRITABLE_VIEW} shows all. */
    Table viewed() {
        return tables.stream()
                .filter(table -> table.name().equals("t4"))
                .findFirst()
                .orElseThrow();
    }

    String collation() {
        return collation;
    }

    String home() {
        return home;
    }

    /** Those that statements write. The proxy alone writes their lookup tables. */
    List<Table> tables() {
        return tables;
    }

    List<Keyspace> keyspaces() {
        return keyspaces;
    }

    String keyspaceOf(Table table) {
        return table.qualifier().isEmpty() ? home : away;
    }

    /** The tables that each shard of a keyspace may have, with lookup tables and copies. */
    List<Table> storedIn(String keyspace) {
        return tables.stream()
                .filter(table -> keyspaceOf(table).equals(keyspace) || table.layout() == Layout.Whole.SOURCE)
                .flatMap(table ->
                        Stream.concat(Stream.of(table), table.lookups().stream().map(Table.Lookup::table)))
                .toList();
    }

    private Keyspace sharded(String name, int shards, List<Table> stored) {
        StringBuilder vschema = new StringBuilder("sharded: true\nvindexes:\n");
        Stream.of("hash", "xxhash", Tables.TEXT_VINDEX)
                .forEach(type -> vschema.append("  %s: {type: %<s}\n".formatted(type)));
        for (Table owner : stored) {
            owner.lookups()
                    .forEach(lookup -> vschema.append(
                            "  %s: {type: consistent_lookup%s, owner: %s, params: {table: %1$s, from: %s, to: keyspace_id}}\n"
                                    .formatted(
                                            lookup.table().name(),
                                            lookup.unique() ? "_unique" : "",
                                            owner.name(),
                                            lookup.column())));
        }
        vschema.append("tables:\n");
        stored.stream()
                .filter(table -> table.layout() != Layout.Whole.FIRST_SHARD)
                .forEach(table -> vschema.append("  %s: {%s}\n".formatted(table.name(), entry(table))));
        return Keyspace.sharded(name, shards, vschema.toString())
                .with(creations(stored).toArray(String[]::new));
    }

    private static String entry(Table table) {
        return switch (table.layout()) {
            case Layout.Sharded(String column, String vindex, List<Table.Lookup> lookups) ->
                Stream.concat(
                                Stream.of(column + ", name: " + vindex),
                                lookups.stream()
                                        .map(lookup -> lookup.column() + ", name: "
                                                + lookup.table().name()))
                        .collect(Collectors.joining("}, {column: ", "column_vindexes: [{column: ", "}]"));
            case Layout.Whole.REFERENCE -> "type: reference";
            case Layout.Whole.SOURCE -> "type: reference, source: " + table.sql();
            default -> "pinned: ff";
        };
    }

    private static List<String> creations(List<Table> stored) {
        return stored.stream()
                .map(table -> "CREATE TABLE " + table.name() + " " + table.definition())
                .toList();
    }
}
