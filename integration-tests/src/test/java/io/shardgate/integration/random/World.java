package io.shardgate.integration.random;

import io.shardgate.integration.bed.Keyspace;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Two keyspaces with random tables, layouts and rows. */
final class World {
    private static final String VINDEXES = """
            sharded: true
            vindexes:
              by_hash: {type: hash}
              by_xxhash: {type: xxhash}
              all_on_first: {type: numeric}
              by_text: {type: unicode_loose_xxhash}
            tables:
            """;

    private final Dice dice;
    private final String collation;
    private final boolean large;
    private final List<Source> sources = new ArrayList<>();
    private final List<Keyspace> keyspaces;

    World(long seed) {
        dice = new Dice(seed);
        collation = dice.of("utf8mb4_0900_ai_ci", "utf8mb4_0900_ai_ci", "utf8mb4_general_ci", "utf8mb4_0900_as_cs");
        // Few rows are simply gathered, so the other movements need larger tables.
        large = seed % 3 == 0;
        Keyspace home = sharded("home", dice.between(2, 4), "", List.of("t1", "t2", "t3", "t4", "copied", "pinned"));
        Keyspace away = dice.percent(50)
                ? sharded("away", 2, "away.", List.of("t5", "t6"))
                : Keyspace.unsharded("away").with(table("away.", "t5", "id")).with(table("away.", "t6", "id"));
        keyspaces = List.of(home.with(views()), away);
    }

    List<Keyspace> keyspaces() {
        return keyspaces;
    }

    List<Source> sources() {
        return sources;
    }

    /** All that it takes to set the world up by hand. */
    static String script(List<Keyspace> keyspaces) {
        return keyspaces.stream()
                .map(keyspace -> "/* keyspace %s, shards %s\n%s*/\nUSE %s;\n%s;\n"
                        .formatted(
                                keyspace.name(),
                                keyspace.shards(),
                                keyspace.vschema(),
                                keyspace.name(),
                                String.join(";\n", keyspace.setUp())))
                .collect(Collectors.joining());
    }

    private Keyspace sharded(String name, int shards, String qualifier, List<String> tables) {
        StringBuilder vschema = new StringBuilder(VINDEXES);
        List<String> setUp = new ArrayList<>();
        for (String table : tables) {
            String key = table.startsWith("t") ? dice.of("id", "id", "id", "k", "k", "s") : "id";
            String vindex =
                    key.equals("s") ? "by_text" : dice.percent(75) ? "by_hash" : dice.of("by_xxhash", "all_on_first");
            String layout = switch (table) {
                case "copied" -> "type: reference";
                case "pinned" -> "pinned: '" + dice.of("00", "ff") + "'";
                default -> "column_vindexes: [{column: " + key + ", name: " + vindex + "}]";
            };
            vschema.append("  %s: {%s}\n".formatted(table, layout));
            setUp.addAll(List.of(table(qualifier, table, key)));
        }
        return Keyspace.sharded(name, shards, vschema.toString()).with(setUp.toArray(String[]::new));
    }

    private String[] table(String qualifier, String name, String shardingKey) {
        int rows = large && List.of("t1", "t2", "t5").contains(name)
                ? dice.between(500, 1200)
                : dice.percent(12) ? dice.between(0, 2) : dice.between(6, 30);
        List<Source.Column> columns = new ArrayList<>(List.of(
                new Source.Column("id", new DataType(dice.of("INT", "BIGINT"), Family.INTEGER, List.of())),
                new Source.Column("k", new DataType(dice.of("INT", "SMALLINT", "BIGINT"), Family.INTEGER, List.of())),
                new Source.Column("s", DataType.text(dice, collation))));
        dice.several(3, 5, () -> DataType.any(dice, collation))
                .forEach(type -> columns.add(new Source.Column(name + "_" + columns.size(), type)));
        if (name.equals("t3") && dice.percent(30)) {
            columns.add(new Source.Column("prose", DataType.PROSE));
        }
        Set<Source.Column> required = columns.stream()
                .filter(column -> List.of("id", shardingKey).contains(column.name()) || dice.percent(25))
                .collect(Collectors.toSet());
        sources.add(new Source(Piece.format(qualifier + name), columns, Math.max(1, rows), true));

        String create = Stream.concat(
                        columns.stream()
                                .map(column -> column.name() + " "
                                        + column.type().sql() + (required.contains(column) ? " NOT NULL" : "")),
                        indexes(columns, shardingKey).stream())
                .collect(Collectors.joining(", ", "CREATE TABLE " + name + " (", ")"));
        String insert = IntStream.rangeClosed(1, rows)
                .mapToObj(id -> columns.stream()
                        .map(column ->
                                !required.contains(column) && dice.percent(15) ? "NULL" : value(column, id, rows))
                        .collect(Collectors.joining(", ", "(", ")")))
                .collect(Collectors.joining(", ", "INSERT INTO " + name + " VALUES ", ""));
        return rows == 0 ? new String[] {create} : new String[] {create, insert};
    }

    private List<String> indexes(List<Source.Column> columns, String shardingKey) {
        List<String> indexes = new ArrayList<>();
        if (dice.percent(85)) {
            indexes.add(shardingKey.equals("id") ? "PRIMARY KEY (id)" : "PRIMARY KEY (" + shardingKey + ", id)");
        }
        for (Source.Column column : columns.subList(1, columns.size())) {
            if (column.type().equals(DataType.PROSE)) {
                indexes.add("FULLTEXT (prose)");
            } else if (column.type().family() != Family.OPAQUE && dice.percent(25)) {
                indexes.add("KEY (" + column.name() + ")");
            }
        }
        return indexes;
    }

    private String value(Source.Column column, int id, int rows) {
        return switch (column.name()) {
            case "id" -> Integer.toString(id);
            case "k" -> Integer.toString(dice.percent(12) ? 1 : dice.between(0, Math.max(8, rows / 4)));
            default -> dice.of(column.type().values());
        };
    }

    private String[] views() {
        List<Source.Column> pair =
                List.of(new Source.Column("n", Family.INTEGER), new Source.Column("m", Family.INTEGER));
        sources.add(new Source(Piece.format("joined_view"), pair, 30, false));
        sources.add(new Source(Piece.format("grouped_view"), pair, 10, false));
        return new String[] {
            "CREATE VIEW joined_view AS SELECT a.id AS n, b.k AS m FROM t3 a LEFT JOIN t2 b ON b.id = a.k",
            "CREATE VIEW grouped_view AS SELECT k AS n, COUNT(*) AS m FROM t4 GROUP BY k"
        };
    }
}
