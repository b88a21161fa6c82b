package io.shardgate.integration.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.MysqlClient;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Program;
import java.nio.charset.Charset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Uses the mysql client, which sends the bytes of its input as they are. */
class CharacterSetTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("charsets", 4, """
                    sharded: true
                    vindexes: {by_id: {type: hash}, by_bytes: {type: xxhash}}
                    tables:
                      phrase: {column_vindexes: [{column: id, name: by_id}]}
                      word: {column_vindexes: [{column: spelling, name: by_bytes}]}
                      token: {column_vindexes: [{column: raw, name: by_bytes}]}
                    """)
            .with(
                    "CREATE TABLE phrase (id INT PRIMARY KEY, body VARCHAR(40), raw VARBINARY(40))",
                    "CREATE TABLE word (spelling VARCHAR(20) COLLATE utf8mb4_0900_bin PRIMARY KEY)",
                    "CREATE TABLE token (raw VARBINARY(8) PRIMARY KEY)"));

    /** In gbk, big5 and sjis each text ends in a character whose second byte is that of a backslash. */
    @ParameterizedTest
    @CsvSource({
        "latin1, windows-1252, Grüße €",
        "gbk, GBK, 乗昞",
        "sjis, Shift_JIS, ソ表",
        "big5, Big5, 許功",
        "utf8mb4, UTF-8, ü🦉"
    })
    void takesAndReturnsTextInTheClientsCharacterSet(String mysqlName, Charset charset, String text, Twin twin) {
        String script = """
                DELETE FROM phrase; DELETE FROM word;
                INSERT INTO phrase (id, body) VALUES (1, 'TEXT'), (3, 'TEXT, TEXT'), (4, '), (TEXT');
                INSERT INTO word VALUES ('TEXT'), ('aTEXT'), ('bTEXT'), ('cTEXT');
                SET @v = 'TEXT';
                SELECT id, body, HEX(body), @v FROM phrase ORDER BY body, id;
                SELECT id FROM phrase WHERE body = 'TEXT' AND id IN (1, 3, 4);
                SELECT spelling FROM word WHERE spelling = 'aTEXT';
                SELECT 'TEXT', COLLATION('TEXT') FROM phrase WHERE id = 3;
                """.replace("TEXT", text);

        assertSameOutput(script.getBytes(charset), "--default-character-set=" + mysqlName);

        // A key reaches the same shard in whichever character set it was spelt.
        for (String prefix : List.of("", "a", "b", "c")) {
            assertThat(twin.assertSame("SELECT * FROM word WHERE spelling = '" + prefix + text + "'")
                            .rows())
                    .hasSize(1);
        }
    }

    @Test
    void followsSetNames() {
        assertSameOutput("""
                DELETE FROM phrase;
                SET NAMES latin1;
                INSERT INTO phrase (id, body) VALUES (1, 'é'), (4, 'Ä');
                SELECT body, @@character_set_client, @@collation_connection FROM phrase ORDER BY body;
                SET character_set_results = utf8mb4;
                SELECT body FROM phrase ORDER BY body DESC;
                SET NAMES latin1 COLLATE latin1_bin;
                SELECT id, 'a' = 'A' FROM phrase ORDER BY id;
                """.getBytes(ISO_8859_1), "--default-character-set=latin1");
    }

    @Test
    void leavesBinaryLiteralsUntouched() {
        // Encoded as latin1, each of these characters is one byte, and the strings are not valid UTF-8.
        assertSameOutput("""
                DELETE FROM phrase; DELETE FROM token;
                INSERT INTO phrase (id, raw) VALUES (1, _binary'ÿþ\\0\\''), (3, x'00ff5c27'), (4, 0xC328), (5, b'101'),
                  (6, _binary 'Ã('), (7, 'àá');
                INSERT INTO token VALUES (_binary'ÿþ'), (x'fffd'), (0x80), (_binary'é\\\\');
                SELECT id, raw, HEX(raw) FROM phrase ORDER BY raw, id;
                SELECT id FROM phrase WHERE raw = _binary'Ã(' ORDER BY id;
                SELECT HEX(raw) FROM token WHERE raw = x'FFFE';
                SELECT HEX(raw) FROM token WHERE raw IN (_binary'ÿý', b'10000000', 0xe95c) ORDER BY raw;
                """.getBytes(ISO_8859_1), "--default-character-set=utf8mb4");
    }

    private static void assertSameOutput(byte[] script, String characterSet) {
        String[] options = {"--database=charsets", "--column-names", "--binary-mode", characterSet};
        Program.Exit expected = MysqlClient.run(CLUSTER.reference(), script, options);
        Program.Exit actual = MysqlClient.run(CLUSTER.proxy(), script, options);

        assertThat(actual.text()).isEqualTo(expected.successText());
        assertThat(actual.output()).isEqualTo(expected.output());
    }
}
