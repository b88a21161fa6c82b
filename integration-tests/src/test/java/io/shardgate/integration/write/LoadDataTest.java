package io.shardgate.integration.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Twin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoadDataTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Shop.keyspace("loading"));

    @TempDir
    Path directory;

    private Twin twin;

    @BeforeEach
    void connect() {
        CLUSTER.reference().execute("", "SET GLOBAL local_infile = ON");
        twin = CLUSTER.twin("loading", "allowLoadLocalInfile=true");
    }

    @AfterAll
    static void restoreTheDefault() {
        allowAtShards(false);
        CLUSTER.reference().execute("", "SET GLOBAL local_infile = OFF");
    }

    static Stream<Arguments> files() {
        return Stream.of(true, false)
                .flatMap(on -> Stream.of(
                        Arguments.of(
                                on,
                                "INTO TABLE item",
                                "21\t1\ta\\tb\n1\t2\tdup\n22\t999\t\\N\n23\tx\té\\\nz\n24\t13\tcheck"),
                        Arguments.of(on, "INTO TABLE item", ""),
                        Arguments.of(
                                on,
                                "INTO TABLE item IGNORE 2 LINES",
                                "a\\\nb\nc\n21\t1\tx\\\ny\n22\t2\t\\N\n23\t3\té\n24\t4\t\n25\t5\tlast"),
                        Arguments.of(
                                on,
                                "REPLACE INTO TABLE item (name, id, units)",
                                "a\t1\t1\nb\t4\t2\nc\t21\t3\nd\t21\t4\n"),
                        Arguments.of(on, "INTO TABLE item", "21\t1\ta\n\t2\tb\n23.6\t3\tc\n"),
                        Arguments.of(on, "REPLACE INTO TABLE account (id, email)", "7\tu1@x\n4\tnew\n8\tnew\n"),
                        Arguments.of(on, "INTO TABLE member (login, id, city)", "m1\t7\tx\nm8\t8\t\\N\nm9\t9\tc1\n"),
                        Arguments.of(
                                on,
                                "INTO TABLE item FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' LINES TERMINATED BY '\\r\\n' IGNORE 1 LINES",
                                "id,units,name\r\n21,1,\"a,\"\"b\"\r\n\"22\",2,NULL\r\n23,3,\"NULL\"\r\n24,4,\"a\"b\r\nc\"\r\n25,5,a\"b\r\n26,6,\r\n27,7,\"open"),
                        Arguments.of(
                                on,
                                "INTO TABLE item CHARACTER SET latin1 FIELDS TERMINATED BY '||' ENCLOSED BY '''' ESCAPED BY '''' LINES STARTING BY '>'",
                                "junk>21||1||'it''s'\nskipped\n>22||2||é\\n|\n"),
                        Arguments.of(
                                on,
                                "INTO TABLE typed (id, weight, size, moment, doc, raw)",
                                "4\t1.5\t1\t2024-01-01\t[1]\t\\0é\n"),
                        Arguments.of(
                                on,
                                "INTO TABLE item FIELDS TERMINATED BY ',' ENCLOSED BY '\"' ESCAPED BY '\"' (units, name, id)",
                                "1,\"a\",\"21\"\n2,\"b\",\"22\""),
                        Arguments.of(on, "INTO TABLE colour", "4\tred\n5\tteal\n"),
                        Arguments.of(on, "INTO TABLE setting", "2\t1\n3\t1\n")));
    }

    @ParameterizedTest
    @MethodSource("files")
    void loadsAsMysqlDoes(boolean localInfile, String options, String content) throws IOException {
        allowAtShards(localInfile);
        Shop shop = new Shop(twin, options);
        twin.assertSame(load(content, options));
        Shop.assertSameMessages(twin);
        shop.assertIntact();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void numbersTheRowsOfALargeFile(boolean localInfile) throws IOException {
        allowAtShards(localInfile);
        String rows = IntStream.range(0, 12_000)
                .mapToObj(row -> row % 97 + "\t" + (row == 11_000 ? "much too long" : "body" + row % 1000))
                .collect(Collectors.joining("\n"));
        twin.assertAllSame("TRUNCATE note", load(rows, "INTO TABLE note (owner, body)"));
        Shop.assertSameMessages(twin);
        twin.assertAllSame(
                "SELECT LAST_INSERT_ID() + 0e0", "SELECT * FROM note WHERE owner = 5", "SELECT COUNT(*) FROM note");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            (id, @units) SET units = @units * 2 | 21,4
            (id, units, name)                   | 21,4
            """)
    void whatOnlyMysqlCanReadNeedsLocalInfile(String columns, String content) throws IOException {
        String sql = load(content, "INTO TABLE item FIELDS TERMINATED BY ',' " + columns);
        Shop shop = new Shop(twin, "item");
        allowAtShards(false);
        assertThat(twin.ask(sql).failure().message()).contains("local_infile=ON");
        allowAtShards(true);
        twin.assertAllSame(sql, "SELECT @units + 0e0");
        shop.assertIntact();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void cutsALargeFileIntoTheShardsRows(boolean localInfile) throws IOException {
        allowAtShards(localInfile);
        Shop shop = new Shop(twin, "item");
        String rows = IntStream.range(100, 12_000)
                .mapToObj(id -> id + ",1,\"a,\n" + id % 10 + "\"\n")
                .collect(Collectors.joining());

        twin.assertSame(
                load("heading\n" + rows, "INTO TABLE item FIELDS TERMINATED BY ',' ENCLOSED BY '\"' IGNORE 1 LINES"));

        shop.assertIntact();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDatabaseInUtf8mb3AddsNoWarnings(boolean localInfile) throws IOException {
        allowAtShards(localInfile);
        Shop shop = new Shop(twin, "item");
        twin.assertSame("ALTER DATABASE loading CHARACTER SET utf8mb3");
        try {
            twin.assertSame(load("21\t1\té\n22\t2\tb\n", "INTO TABLE item"));
        } finally {
            twin.assertSame("ALTER DATABASE loading CHARACTER SET utf8mb4");
        }
        shop.assertIntact();
    }

    @Test
    void refusesTheServersOwnFiles() {
        assertThat(twin.ask("LOAD DATA INFILE 'rows' INTO TABLE item").failure().message())
                .contains("without LOCAL");
    }

    private String load(String content, String options) throws IOException {
        return "LOAD DATA LOCAL INFILE '" + Files.writeString(directory.resolve("rows"), content) + "' " + options;
    }

    private static void allowAtShards(boolean on) {
        CLUSTER.shardServers().forEach(server -> server.endpoint().execute("", "SET GLOBAL local_infile = " + on));
    }
}
