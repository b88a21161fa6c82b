package io.shardgate.integration.random;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.random.Table.Layout;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.vindex.Key;
import io.shardgate.vschema.vindex.VindexTypes;
import io.shardgate.vschema.yaml.YamlNode;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads a world straight from its servers, with one query for each, and compares the shards with plain MySQL. */
final class Inspector implements AutoCloseable {
    private final WriteWorld world;
    private final List<Part> parts = new ArrayList<>();
    private final Reader reference;
    private final List<Reader> shardServers = new ArrayList<>();
    private final Map<List<String>, KeyspaceId> keyspaceIds = new HashMap<>();
    private Map<Table, List<String>> rows = Map.of();

    /** A table in one database. {@code shard} is null for the reference's. */
    private record Part(Table table, String database, Shard shard) {}

    /** {@code weights} stand for its values in the columns that have or are a lookup. */
    private record Row(Part part, String literals, String shardingKey, String weights) {}

    Inspector(Cluster cluster, WriteWorld world) throws SQLException {
        this.world = world;
        world.tables().forEach(table -> parts.add(new Part(table, world.keyspaceOf(table), null)));
        reference = new Reader(cluster.reference(), List.copyOf(parts));
        Map<Endpoint, List<Part>> byServer = new LinkedHashMap<>();
        for (Keyspace keyspace : world.keyspaces()) {
            List<Shard> shards = cluster.shards(keyspace.name());
            for (Table table : world.storedIn(keyspace.name())) {
                List<Shard> holders = switch (table.layout()) {
                    case Layout.Whole.FIRST_SHARD -> List.of(shards.getFirst());
                    case Layout.Whole.LAST_SHARD -> List.of(shards.getLast());
                    default -> shards;
                };
                for (Shard shard : holders) {
                    Part part = new Part(table, shard.database(), shard);
                    parts.add(part);
                    byServer.computeIfAbsent(shard.server().endpoint(), server -> new ArrayList<>())
                            .add(part);
                }
            }
        }
        for (Map.Entry<Endpoint, List<Part>> server : byServer.entrySet()) {
            shardServers.add(new Reader(server.getKey(), server.getValue()));
        }
    }

    /** An expression that gives a row as the literals that would insert it. */
    static String row(Table table) {
        return table.assignable().stream()
                .map(Table.Column::literal)
                .collect(Collectors.joining(", ", "CONCAT_WS(', ', ", ")"));
    }

    /** Plain MySQL's rows at the last inspection. */
    Map<Table, List<String>> rows() {
        return rows;
    }

    /** Empties a table, its copies and its lookups on all servers, whatever state they are in. */
    void empty(Table table) throws SQLException {
        for (Reader reader :
                Stream.concat(Stream.of(reference), shardServers.stream()).toList()) {
            for (Part part : reader.parts) {
                if (part.table().equals(table)
                        || table.lookups().stream()
                                .anyMatch(lookup -> lookup.table().equals(part.table()))) {
                    reader.execute("DELETE FROM " + part.database() + "."
                            + part.table().name());
                }
            }
        }
    }

    /** {@code uncommitted} looks into the open transaction. Otherwise all that was written must be committed. */
    Optional<Fault> inspect(boolean uncommitted) throws SQLException {
        Map<String, List<Row>> expected = byTable(reference.read(uncommitted));
        List<Row> read = new ArrayList<>();
        for (Reader server : shardServers) {
            read.addAll(server.read(uncommitted));
        }
        Map<String, List<Row>> actual = byTable(read);
        rows = new LinkedHashMap<>();
        world.tables().forEach(table -> rows.put(table, literals(expected.getOrDefault(table.name(), List.of()))));
        for (Table table : world.tables()) {
            List<Row> stored = actual.getOrDefault(table.name(), List.of());
            Optional<Fault> fault = compare(table, stored, Row::literals, rows.get(table), "wrong rows");
            for (int index = 0; index < table.lookups().size() && fault.isEmpty(); index++) {
                Table entries = table.lookups().get(index).table();
                fault = compare(
                        entries,
                        actual.getOrDefault(entries.name(), List.of()),
                        Row::weights,
                        entriesFor(stored, index),
                        "wrong lookup");
            }
            if (fault.isPresent()) {
                return fault;
            }
        }
        return Optional.empty();
    }

    private static Map<String, List<Row>> byTable(List<Row> rows) {
        return rows.stream()
                .collect(Collectors.groupingBy(row -> row.part().table().name()));
    }

    private static List<String> literals(List<Row> rows) {
        return rows.stream().map(Row::literals).sorted().toList();
    }

    private List<String> entriesFor(List<Row> owners, int lookup) {
        return owners.stream()
                .filter(row -> !row.weights().split(" ", -1)[lookup].equals("NULL"))
                .map(row -> row.weights().split(" ", -1)[lookup] + " " + keyspaceId(row))
                .distinct()
                .sorted()
                .toList();
    }

    private Optional<Fault> compare(
            Table table, List<Row> stored, Function<Row, String> text, List<String> expected, String kind) {
        if (table.layout() instanceof Layout.Sharded) {
            return stored.stream()
                    .filter(row -> !KeyRange.parse(row.part().shard().name()).contains(keyspaceId(row)))
                    .findFirst()
                    .map(row -> new Fault(
                            "row on the wrong shard",
                            "  %s on %s has (%s)"
                                    .formatted(table.name(), row.part().shard().name(), row.literals())))
                    .or(() -> Fault.ifDifferent(
                            kind,
                            table.name(),
                            stored.stream().map(text).sorted().toList(),
                            expected));
        }
        return parts.stream()
                .filter(part -> part.table().equals(table) && part.shard() != null)
                .flatMap(part -> Fault.ifDifferent(
                        kind,
                        part.database() + "." + table.name(),
                        stored.stream()
                                .filter(row -> row.part().database().equals(part.database()))
                                .map(text)
                                .sorted()
                                .toList(),
                        expected)
                        .stream())
                .findFirst();
    }

    private KeyspaceId keyspaceId(Row row) {
        String vindex = ((Layout.Sharded) row.part().table().layout()).vindex();
        return keyspaceIds.computeIfAbsent(List.of(vindex, row.shardingKey()), unknown -> {
            Key key = vindex.equals(Tables.TEXT_VINDEX)
                    ? new Key.Bytes(row.shardingKey().getBytes(UTF_8))
                    : new Key.Whole(
                            Long.parseLong(row.shardingKey()), row.shardingKey().startsWith("-"));
            Path file = Path.of("vindex");
            Destination destination = new VindexTypes()
                    .create(
                            YamlNode.parse(vindex, file),
                            YamlNode.parse("{}", file).map())
                    .map(List.of(key));
            return ((Destination.Id) destination).id();
        });
    }

    private static String query(int number, Part part) {
        Table table = part.table();
        boolean isLookup = table.columns().getLast().name().equals("keyspace_id");
        Stream<String> weights = isLookup
                ? Stream.of(weight(table.columns().getFirst()), "LOWER(HEX(keyspace_id))")
                : table.lookups().stream().map(lookup -> weight(table.column(lookup.column())));
        return "SELECT %d, CAST(%s AS BINARY), CAST(CONVERT(%s USING utf8mb4) AS BINARY), CAST(CONCAT_WS(' ', NULL%s) AS BINARY) FROM %s.%s"
                .formatted(
                        number,
                        row(table),
                        table.layout() instanceof Layout.Sharded sharded ? sharded.column() : "''",
                        weights.map(weight -> ", " + weight).collect(Collectors.joining()),
                        part.database(),
                        table.name());
    }

    /** An entry may be spelled like any value that its collation finds equal. */
    private static String weight(Table.Column column) {
        String pattern = !column.family().isText()
                ? "%s"
                : column.type().sql().contains("_0900_") ? "HEX(WEIGHT_STRING(%s))" : "HEX(WEIGHT_STRING(RTRIM(%s)))";
        return "IFNULL(" + pattern.formatted(column.name()) + ", 'NULL')";
    }

    @Override
    public void close() throws SQLException {
        reference.connection.close();
        for (Reader server : shardServers) {
            server.connection.close();
        }
    }

    /** A connection to one server. */
    private static final class Reader {
        private final Connection connection;
        private final List<Part> parts;
        private final PreparedStatement query;
        private boolean readsUncommitted;

        Reader(Endpoint server, List<Part> parts) throws SQLException {
            this.connection = server.connect("", "useServerPrepStmts=true");
            this.parts = parts;
            this.query = connection.prepareStatement(IntStream.range(0, parts.size())
                    .mapToObj(number -> query(number, parts.get(number)))
                    .collect(Collectors.joining(" UNION ALL ")));
        }

        void execute(String sql) throws SQLException {
            try (Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
        }

        List<Row> read(boolean uncommitted) throws SQLException {
            if (uncommitted != readsUncommitted) {
                execute("SET SESSION TRANSACTION ISOLATION LEVEL READ " + (uncommitted ? "UNCOMMITTED" : "COMMITTED"));
                readsUncommitted = uncommitted;
            }
            List<Row> read = new ArrayList<>();
            try (ResultSet results = query.executeQuery()) {
                while (results.next()) {
                    read.add(new Row(
                            parts.get(results.getInt(1)), text(results, 2), text(results, 3), text(results, 4)));
                }
            }
            return read;
        }

        private static String text(ResultSet results, int column) throws SQLException {
            return new String(results.getBytes(column), UTF_8);
        }
    }
}
