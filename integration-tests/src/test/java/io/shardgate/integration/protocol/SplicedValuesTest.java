package io.shardgate.integration.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.protocol.AwkwardText.Text;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.splice.Literals;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Wherever the proxy writes a client's or a row's value into SQL, the shard must read that value and nothing else. */
class SplicedValuesTest {
    private static final String KEYSPACE = "spliced";
    private static final long SEED = Long.getLong("values.seed", 1);
    private static final int ROWS = 6;
    private static final List<String> MODES = List.of("", "NO_BACKSLASH_ESCAPES", "ANSI", "ANSI,NO_BACKSLASH_ESCAPES");
    private static final List<String> WITH_SYNTAX_IN_CHARACTERS = List.of("sjis", "cp932", "gbk", "big5", "gb18030");

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded(KEYSPACE, 2, """
            sharded: true
            vindexes:
              by_id: {type: hash}
              by_bytes: {type: xxhash}
              by_raw: {type: consistent_lookup_unique, owner: note, params: {table: note_raw, from: raw, to: keyspace_id}}
              by_body: {type: consistent_lookup, owner: note, params: {table: note_body, from: body, to: keyspace_id}}
            tables:
              note: {column_vindexes: [{column: id, name: by_id}, {column: raw, name: by_raw}, {column: body, name: by_body}]}
              note_raw: {column_vindexes: [{column: raw, name: by_bytes}]}
              note_body: {column_vindexes: [{column: body, name: by_bytes}]}
              word: {column_vindexes: [{column: body, name: by_bytes}]}
              legacy: {column_vindexes: [{column: id, name: by_id}]}
            """)
            .with(
                    "CREATE TABLE note_raw (raw VARBINARY(99) PRIMARY KEY, keyspace_id VARBINARY(8))",
                    "CREATE TABLE note_body (body VARCHAR(99) COLLATE utf8mb4_0900_bin, keyspace_id VARBINARY(8), PRIMARY KEY (body, keyspace_id))",
                    "CREATE TABLE note (id INT PRIMARY KEY, body VARCHAR(99) COLLATE utf8mb4_0900_bin, raw VARBINARY(99) UNIQUE)",
                    "CREATE TABLE word (body VARCHAR(99) COLLATE utf8mb4_0900_bin PRIMARY KEY, n INT)",
                    "CREATE TABLE legacy (id INT PRIMARY KEY, n INT, sj VARCHAR(9) CHARSET sjis, gb VARCHAR(9) CHARSET gbk)",
                    "INSERT INTO legacy VALUES (1, 4, x'955c27', x'815c'), (4, 1, x'8360955c', x'81605c27')"));

    private static List<ByteSession> readers;
    private static ByteSession proxy;
    private static ByteSession reference;

    @BeforeAll
    static void connect() {
        readers = Stream.generate(() -> new ByteSession(CLUSTER.proxy(), KEYSPACE))
                .limit(ROWS)
                .toList();
        proxy = readers.getFirst();
        reference = new ByteSession(CLUSTER.reference(), KEYSPACE);
        reference.ask("SET GLOBAL local_infile = ON");
        onShardServers("TRUNCATE performance_schema.events_statements_summary_by_digest");
    }

    @AfterAll
    static void disconnect() {
        reference.ask("SET GLOBAL local_infile = OFF");
        onShardServers("SET GLOBAL local_infile = OFF");
        reference.close();
        readers.forEach(ByteSession::close);
        String merged =
                "SELECT 1 FROM performance_schema.events_statements_summary_by_digest WHERE DIGEST_TEXT LIKE '%merged%CASE WHEN%'";
        assertThat(CLUSTER.shardServers().stream().flatMap(server -> server.endpoint().column("", merged).stream()))
                .as("merged reads")
                .isNotEmpty();
    }

    /** Every character set that a client can use, in a random mode, or in each where the mode matters most. */
    static Stream<Arguments> sessions() {
        Random random = new Random(SEED);
        return Stream.of(MysqlCharset.values())
                .filter(charset -> charset.encode("a").length == 1)
                .flatMap(charset -> (WITH_SYNTAX_IN_CHARACTERS.contains(charset.mysqlName())
                                ? MODES.stream().limit(3)
                                : Stream.of(MODES.get(random.nextInt(MODES.size()))))
                        .map(mode -> Arguments.of(charset, mode, random.nextLong())));
    }

    @ParameterizedTest
    @MethodSource("sessions")
    void valuesStayValues(MysqlCharset charset, String mode, long seed) {
        String settings = "SET NAMES " + charset.mysqlName() + ", sql_mode = '" + mode + "'";
        reference.ask(settings);
        readers.forEach(reader -> reader.ask(settings));
        AwkwardText awkward = new AwkwardText(
                new Random(seed), charset, !mode.contains("BACKSLASH"), bytes -> isDefined(bytes, charset));
        List<Text> texts = IntStream.range(0, ROWS).mapToObj(awkward::text).toList();
        List<Text> raws = IntStream.range(0, ROWS).mapToObj(awkward::bytes).toList();

        List.of("DELETE FROM note", "DELETE FROM word")
                .forEach(sql -> List.of(proxy, reference).forEach(side -> side.ask(sql)));
        splitInserts(texts, raws);
        lookups(texts, raws, awkward);
        exchanges(texts.getFirst(), awkward);
        mergedReads(texts);
        parameters(awkward.text(20), awkward.bytes(20));
        variables(awkward.text(30), awkward.bytes(30));
        loadData(charset, awkward.text(40), awkward.text(41), seed % 2 == 0);
        for (int count = 0; count < 4; count++) {
            String sql =
                    "SELECT id FROM " + KEYSPACE + ".note WHERE raw IN (" + awkward.brokenLiteral() + ") ORDER BY id";
            assertThat(proxy.ask(sql)).as(described(sql)).isEqualTo(reference.ask(sql));
        }
        same("SELECT id, HEX(body), HEX(raw) FROM note ORDER BY id");
    }

    private static boolean isDefined(String character, MysqlCharset charset) {
        String literal = Literals.hex(character.getBytes(ISO_8859_1), charset.mysqlName());
        return reference
                        .ask("SELECT 1 WHERE ORD(CONVERT(" + literal + " USING utf8mb4)) > 127")
                        .size()
                > 1;
    }

    private static void splitInserts(List<Text> texts, List<Text> raws) {
        same("INSERT INTO note VALUES "
                + rows(row -> "(%d, %s, _binary%s)"
                        .formatted(
                                row + 1, texts.get(row).literal(), raws.get(row).literal())));
        same("INSERT INTO word VALUES "
                + rows(row -> "(%s, %d)".formatted(texts.get(row).literal(), row + 1)));
    }

    private static void lookups(List<Text> texts, List<Text> raws, AwkwardText awkward) {
        same("SELECT id FROM note WHERE raw IN ("
                + rows(row -> "_binary" + raws.get(row).literal()) + ") ORDER BY id");
        same("SELECT * FROM note WHERE body = " + texts.get(1).literal());
        String changed = "_binary" + awkward.bytes(10).literal();
        same("UPDATE note SET id = id + 10, raw = " + changed + " WHERE raw = _binary"
                + raws.get(2).literal());
        same("SELECT * FROM note WHERE raw = " + changed);
    }

    /** A changed select item is named after its text, so there a value becomes part of a name. */
    private static void exchanges(Text text, AwkwardText awkward) {
        same(
                "SELECT n.id, n.raw, w.body AS `%s``?` FROM note n JOIN word w ON w.body = n.body WHERE w.body <> %s ORDER BY 1"
                        .formatted(awkward.character(), text.literal()));
        same(
                "SELECT n.raw, l.sj, HEX(l.gb), HEX(CONCAT(%s, DATABASE())) FROM note n JOIN legacy l ON l.n = n.id ORDER BY l.id"
                        .formatted(text.literal()));
    }

    private static void mergedReads(List<Text> texts) {
        List<String> reads = texts.stream()
                .map(text -> "SELECT n AS merged FROM word WHERE body = " + text.literal())
                .toList();
        same(reads.getFirst());
        IntStream.range(0, ROWS).forEach(index -> readers.get(index).send(reads.get(index)));
        for (int index = 0; index < ROWS; index++) {
            assertThat(readers.get(index).answer(""))
                    .as(described(reads.get(index)))
                    .isEqualTo(reference.ask(reads.get(index)));
        }
    }

    private static void parameters(Text text, Text raw) {
        Parameter string = Parameter.of(FieldType.VAR_STRING, text.bytes().getBytes(ISO_8859_1));
        Parameter blob = Parameter.of(FieldType.BLOB, raw.bytes().getBytes(ISO_8859_1));
        same("INSERT INTO note VALUES (20, ?, ?), (22, ?, NULL)", string, blob, string);
        same("SELECT id, body FROM note WHERE raw = ?", blob);
        same("SELECT a.id, b.id FROM note a JOIN note b ON a.body = b.body WHERE a.body = ? ORDER BY 1, 2", string);
    }

    private static void variables(Text text, Text raw) {
        same("SET @text = " + text.literal() + ", @raw = _binary" + raw.literal());
        same("INSERT INTO note VALUES (30, @text, @raw), (31, CONCAT(@text, @text), NULL)");
        same("SELECT raw INTO @fetched FROM note WHERE body = @text");
        same("PREPARE found FROM 'SELECT id, HEX(body) FROM note WHERE raw = ? AND body = ?'");
        same("EXECUTE found USING @fetched, @text");
    }

    /** A shard without local_infile is sent INSERTs, which the proxy writes from a file in a few character sets only. */
    private static void loadData(MysqlCharset charset, Text first, Text second, boolean localInfile) {
        onShardServers("SET GLOBAL local_infile = " + localInfile);
        String sql =
                "LOAD DATA LOCAL INFILE 'file' INTO TABLE note CHARACTER SET %s FIELDS ESCAPED BY '|' (id, body, raw)"
                        .formatted(localInfile ? charset.mysqlName() : "latin1");
        String file = "40\t%1$s\t%2$s\n41\t%2$s\t%1$s\n".formatted(first.field(), second.field());
        proxy.send(sql);
        reference.send(sql);
        assertSame(sql + file, proxy.answer(file), reference.answer(file));
    }

    private static void same(String sql) {
        assertSame(sql, proxy.ask(sql), reference.ask(sql));
    }

    private static void same(String sql, Parameter... parameters) {
        assertSame(sql, proxy.execute(sql, List.of(parameters)), reference.execute(sql, List.of(parameters)));
    }

    private static void assertSame(String sql, List<String> actual, List<String> expected) {
        assertThat(actual).as(described(sql)).isEqualTo(expected).noneMatch(fact -> fact.startsWith(ByteSession.ERROR));
    }

    private static Supplier<String> described(String sql) {
        return () -> ByteSession.readable(sql.getBytes(ISO_8859_1));
    }

    private static String rows(IntFunction<String> row) {
        return IntStream.range(0, ROWS).mapToObj(row).collect(Collectors.joining(", "));
    }

    private static void onShardServers(String sql) {
        CLUSTER.shardServers().forEach(server -> server.endpoint().execute("", sql));
    }
}
