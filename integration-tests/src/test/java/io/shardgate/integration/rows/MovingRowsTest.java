package io.shardgate.integration.rows;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.EventLoopGroup;
import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.replica.Replicas;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.execution.rows.BatchWriter;
import io.shardgate.proxy.execution.rows.ChunkReader;
import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.mysql.net.Transport;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.session.connections.Pools;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The codec, the chunk reader and the batch writer on bare shard connections, as a background job uses them. */
class MovingRowsTest {
    private static final String KEYSPACE = "moving";

    /** Settings that would change values if the reader or the writer depended on them. */
    private static final Map<String, String> AWKWARD = Map.of(
            "time_zone",
            "'+05:30'",
            Settings.SQL_MODE,
            "'TRADITIONAL,NO_BACKSLASH_ESCAPES,EMPTY_STRING_IS_NULL'",
            Settings.RESULTS_CHARSET,
            "'latin1'");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded(KEYSPACE)
            .with(
                    "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'",
                    """
                    CREATE TABLE sample (id INT PRIMARY KEY, tiny TINYINT, big BIGINT UNSIGNED, zeros INT(5) ZEROFILL,
                      exact DECIMAL(65, 30), single FLOAT, wide DOUBLE, bits BIT(64), label ENUM('2', '1', 'it''s'),
                      labels SET('y', 'x'), day DATE, moment DATETIME(6), stamp TIMESTAMP(6) NULL, span TIME(3), era YEAR,
                      padded CHAR(5), latin VARCHAR(9) CHARSET latin1, sixteen TEXT CHARSET utf16, fixed BINARY(3),
                      bytes BLOB, document JSON, place GEOMETRY, `größe` INT)""",
                    """
                    INSERT INTO sample VALUES
                      (1, -128, 18446744073709551615, 42, -0.000000000000000000000000000001, 1.2345678,
                       -1.7976931348623157e308, 0xFFFFFFFFFFFFFFFF, '1', 'x,y', '2024-02-31', '9999-12-31 23:59:59.999999',
                       '2038-01-19 03:14:07.999999', '-838:59:59', 0, 'a\\t', 'é€', 'ab😀', 'a', x'00275cff',
                       '{"a": [1, 2.5, "é", null]}', ST_GeomFromText('POINT(1 2)', 4326), 1),
                      (2, 0, 0, 0, 0, 1e-40, -0e0, 0, 'none', '', '0000-00-00', '0000-00-00', 0, '-00:00:00.5', 2155,
                       '', '''', '', '', '', 'null', LINESTRING(POINT(0, 0), POINT(0.1, 1)), 2)""",
                    "INSERT INTO sample (id) VALUES (3)",
                    "CREATE TABLE sample_copy LIKE sample",
                    """
                    CREATE TABLE composite (name VARCHAR(5), day DATE, stamp TIMESTAMP(3), amount DECIMAL(22, 2),
                      tag VARBINARY(2), n INT, PRIMARY KEY (name, day, stamp, amount DESC, tag))""",
                    """
                    INSERT INTO composite SELECT *, ROW_NUMBER() OVER () FROM
                      (VALUES ROW('a'), ROW('B'), ROW('é''')) a, (VALUES ROW('0000-00-00'), ROW('2024-02-31')) b,
                      (VALUES ROW('2024-10-27 00:30:00.001'), ROW('2024-10-27 01:30:00')) c,
                      (VALUES ROW(10000000000000000000.01), ROW(10000000000000000000.02)) d,
                      (VALUES ROW(x''), ROW(x'ff00')) e""",
                    "CREATE TABLE by_label (label ENUM('b', 'a') PRIMARY KEY)",
                    "CREATE TABLE keyless (n INT)",
                    "CREATE TABLE loaded (id INT PRIMARY KEY, body VARCHAR(1000))"));

    private static Config config;
    private static ControlPlane control;
    private static EventLoopGroup loops;
    private static ShardPools pools;

    private final Shard direct = CLUSTER.shards(KEYSPACE).getFirst();

    @BeforeAll
    static void start() {
        config = Config.load(CLUSTER.config().write());
        control = ControlPlane.start(config);
        loops = Transport.newEventLoops(1);
        pools = new ShardPools(config, new Pools(loops), control, Replicas.start(config, control));
    }

    @AfterAll
    static void stop() {
        pools.close();
        loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
        control.close();
    }

    @Test
    void valuesOfEveryTypeSurviveACopy() {
        List<ColumnSchema> columns = table("sample").columns();
        String items = columns.stream()
                .map(column -> ExactValues.select(SqlTemplate.quote(column.name()), column.type()))
                .collect(Collectors.joining(", "));
        List<byte[][]> rows = readAll("sample", items, 2);

        withConnection(connection -> {
            connection.use(ExactValues.forLoading(connection.settings()));
            List<String> names = columns.stream().map(ColumnSchema::name).toList();
            BatchWriter writer = new BatchWriter(connection, BatchWriter.insertInto("sample_copy", names), "");
            rows.forEach(row -> writer.add(IntStream.range(0, columns.size())
                    .mapToObj(index ->
                            ExactValues.literal(row[index], columns.get(index).type()))
                    .collect(Collectors.joining(","))));
            return writer.finish();
        });

        for (ColumnSchema column : columns) {
            String query = "SELECT CONCAT_WS(' ', HEX(CAST(`%s` AS BINARY)), %s) FROM %%s ORDER BY id"
                    .formatted(column.name(), column.name().equals("single") ? "single + 0e0" : "NULL");
            assertThat(direct.column(query.formatted("sample_copy")))
                    .as(column.name())
                    .hasSize(3)
                    .isEqualTo(direct.column(query.formatted("sample")));
        }
    }

    @Test
    void aKeyLiteralFindsExactlyItsOwnRow() {
        for (ColumnSchema column : table("sample").columns()) {
            if (Set.of(ValueKind.JSON, ValueKind.OTHER).contains(ValueKind.of(column.type()))) {
                continue;
            }
            byte[] cell = readAll("sample", ExactValues.selectKey(column), 3).getFirst()[0];
            String query = "SELECT id FROM sample WHERE `%s` = %s"
                    .formatted(
                            column.name(), ExactValues.key(cell, column.type()).sql());

            List<byte[][]> found = withConnection(connection -> connection
                    .use(ExactValues.forLoading(connection.settings()))
                    .query(query));

            assertThat(firstCells(found)).as(query).containsExactly(1);
        }
    }

    /** The table has 48 rows, so the last chunk is empty for some of these sizes and partly full for the others. */
    @ParameterizedTest
    @ValueSource(ints = {1, 5, 48, 49})
    void chunksCoverACompositeKeyExactlyOnce(int chunkRows) {
        assertThat(firstCells(readAll("composite", "n", chunkRows)))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.rangeClosed(1, 48).boxed().toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"by_label", "keyless"})
    void aTableWithoutAnOrderedKeyHasNoReader(String name) {
        assertThat(ChunkReader.of(table(name), 10)).isEmpty();
    }

    @Test
    void theWriterBoundsItsStatementsAndCountsTheWarningsOfAll() {
        List<Integer> sizes = new ArrayList<>();

        int warnings = withConnection(connection -> {
            connection.use(ExactValues.forLoading(connection.settings()));
            String insert = BatchWriter.insertInto("loaded", List.of("id", "body"));
            BatchWriter writer = new BatchWriter(connection, insert, "", (shard, sql) -> sizes.add(sql.length));
            // The first and the last value are one character too long.
            IntStream.rangeClosed(1, 700)
                    .forEach(id -> writer.add(id + ",'" + "x".repeat(id == 1 || id == 700 ? 1001 : 1000) + "'"));
            return writer.finish();
        });

        assertThat(warnings).isEqualTo(2);
        assertThat(sizes).hasSize(3).allMatch(size -> size < 260 << 10);
        assertThat(direct.column("SELECT COUNT(*) FROM loaded WHERE LENGTH(body) = 1000"))
                .containsExactly("700");
    }

    /** Takes a connection afresh for each chunk, as a job that resumes from a checkpoint would. */
    private List<byte[][]> readAll(String name, String items, int chunkRows) {
        ChunkReader reader = ChunkReader.of(table(name), chunkRows).orElseThrow();
        List<byte[][]> rows = new ArrayList<>();
        for (Optional<String> next = Optional.of(ChunkReader.START); next.isPresent(); ) {
            String position = next.get();
            ChunkReader.Chunk chunk = withConnection(connection -> reader.read(connection, items, position, null));
            assertThat(chunk.rows()).hasSizeLessThanOrEqualTo(chunkRows);
            assertThat(chunk.next()).isNotEqualTo(next);
            rows.addAll(chunk.rows());
            next = chunk.next();
        }
        return rows;
    }

    private <T> T withConnection(Function<ShardConnection, T> work) {
        SessionState session = new SessionState(
                ClientInfo.internal(loops.next()),
                control.facts(),
                config.exchange().joins());
        ShardConnection connection = pools.acquire(
                config.topology()
                        .vschema()
                        .keyspace(KEYSPACE)
                        .orElseThrow()
                        .shards()
                        .getFirst(),
                session,
                true);
        try {
            return work.apply(connection.use(session.settings().with(AWKWARD)));
        } finally {
            connection.release();
        }
    }

    private TableSchema table(String name) {
        return requireNonNull(control.schema().current().table(new TableName(KEYSPACE, name)));
    }

    private static List<Integer> firstCells(List<byte[][]> rows) {
        return rows.stream()
                .map(row -> Integer.valueOf(new String(row[0], US_ASCII)))
                .toList();
    }
}
