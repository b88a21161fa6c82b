package io.shardgate.integration.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Polling;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.check.BackendCheck;
import io.shardgate.proxy.config.Config;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShardTriggerTest {
    private static final Duration SOON = Duration.ofSeconds(20);
    private static final String INSERT = "INSERT INTO item (id, code, tag) VALUES (7, 7, 7)";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("fired", 2, """
                    sharded: true
                    vindexes:
                      by_id: {type: hash}
                      by_text: {type: xxhash}
                      by_tag: {type: lookup_unique, params: {table: fired.item_tag, from: tag, to: keyspace_id}, owner: item}
                    tables:
                      item: {column_vindexes: [{column: id, name: by_id}, {column: tag, name: by_tag}]}
                      item_tag: {column_vindexes: [{column: tag, name: by_id}]}
                      plain: {column_vindexes: [{column: id, name: by_id}]}
                      derived: {column_vindexes: [{column: twice, name: by_id}]}
                      stamped: {column_vindexes: [{column: at, name: by_text}]}
                      rate: {type: reference}
                    """)
                    .with(
                            "CREATE TABLE item_tag (tag INT PRIMARY KEY, keyspace_id VARBINARY(16))",
                            "CREATE TABLE item (serial INT AUTO_INCREMENT PRIMARY KEY, id INT, code INT UNIQUE, tag INT, note TEXT)",
                            "CREATE TABLE plain (id INT PRIMARY KEY, note TEXT)",
                            "CREATE TABLE derived (base INT, twice INT AS (base * 2) STORED)",
                            "CREATE TABLE stamped (n INT, at DATETIME NOT NULL ON UPDATE CURRENT_TIMESTAMP)",
                            "CREATE TABLE rate (id INT PRIMARY KEY, note TEXT)",
                            "CREATE TABLE journal (id INT)",
                            "CREATE TABLE solo (id INT)",
                            "INSERT INTO plain VALUES (1, 'a'), (4, 'b')",
                            "INSERT INTO rate VALUES (1, 'one')"))
            .set("control.schema_refresh", "250ms");

    @AfterEach
    void dropTriggers() {
        CLUSTER.shards("fired").forEach(shard -> shard.execute("DROP TRIGGER IF EXISTS t"));
        CLUSTER.reference().execute("fired", "DROP TRIGGER IF EXISTS t");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            BEFORE INSERT ON item    | SET NEW.id = NEW.id + 3                                     | changes column id
            BEFORE INSERT ON item    | BEGIN SET NEW.note = 'it''s', `new` . `ID` := 4; END        | changes column id
            BEFORE INSERT ON item    | IF NEW.id > 0 THEN SET NEW.code = 1; END IF                 | changes column code
            BEFORE INSERT ON item    | SET NEW.tag = 1                                             | changes column tag
            BEFORE INSERT ON item    | SET NEW.serial = 1                                          | changes column serial
            BEFORE INSERT ON item    | SET NEW.note = NEW.serial                                   | generated id
            BEFORE INSERT ON item    | SET NEW.note = (SELECT COUNT(*) FROM plain)                 | uses table plain
            BEFORE INSERT ON item    | SET NEW.note = USER()                                       | uses USER
            BEFORE INSERT ON item    | CALL adjust(NEW.id)                                         | calls a procedure
            AFTER INSERT ON item     | SET @last = NEW.id                                          | uses @last
            AFTER INSERT ON item     | INSERT INTO plain VALUES (NEW.code, '')                     | uses table plain
            AFTER INSERT ON item     | UPDATE rate SET note = 'x'                                  | may write table rate
            AFTER INSERT ON item     | INSERT INTO journal VALUES (NEW.id)                         | table journal
            BEFORE INSERT ON item_tag | SET NEW.keyspace_id = 'x'                                  | lookup table
            """)
    void aHarmfulTriggerStopsTheWriteUntilItIsDropped(String when, String body, String reason, Twin twin) {
        onShards("CREATE TRIGGER t " + when + " FOR EACH ROW " + body);
        awaitRefusal(INSERT);
        twin.assertRefused(INSERT, reason);
        twin.assertSame("DELETE FROM plain WHERE id = 99");
        dropTriggers();
        CLUSTER.proxy().execute("fired", INSERT, "DELETE FROM item");
    }

    @Test
    void onlyTheStatementsThatFireItAreRefused(Twin twin) {
        String update = "UPDATE plain SET note = 'c' WHERE id = 99";
        twin.assertSame(update);
        onShards("CREATE TRIGGER t BEFORE UPDATE ON plain FOR EACH ROW SET NEW.id = NEW.id + 3");
        awaitRefusal(update);
        twin.assertRefused(update, "trigger t");
        twin.assertRefused("INSERT INTO plain VALUES (1, 'x') ON DUPLICATE KEY UPDATE note = 'c'", "trigger t");
        twin.assertSame("REPLACE INTO plain VALUES (1, 'a')");
        twin.assertSame("SELECT * FROM plain WHERE id = 1 FOR UPDATE");
        assertThat(BackendCheck.run(Config.load(CLUSTER.config().write())).toString())
                .contains("refuses UPDATE of rows of fired.plain");
    }

    @Test
    void aTriggerOnTheLastShardAloneIsSeenAtTheStart() {
        CLUSTER.shards("fired")
                .getLast()
                .execute("CREATE TRIGGER t BEFORE INSERT ON plain FOR EACH ROW SET NEW.id = 2");
        ConfigFile config = CLUSTER.config().set("control.schema_refresh", "1h");
        Proxy proxy = Proxy.start(Config.load(config.write()));
        try (proxy) {
            for (String sql : List.of(
                    "INSERT INTO plain VALUES (6, '')", "LOAD DATA LOCAL INFILE '/dev/null' INTO TABLE plain")) {
                assertThatThrownBy(() -> {
                            try (Connection connection =
                                            config.listener().connect("fired", "allowLoadLocalInfile=true");
                                    Statement statement = connection.createStatement()) {
                                statement.execute(sql);
                            }
                        })
                        .hasMessageContaining("trigger t on shard fired/80- changes column id");
            }
        }
    }

    @Test
    void aRowThatSlippedThroughStopsItsTable(Twin twin) {
        Shard low = CLUSTER.shards("fired").getFirst();
        low.execute(
                "INSERT INTO plain VALUES (6, 'misplaced')",
                "CREATE TRIGGER t BEFORE INSERT ON plain FOR EACH ROW SET NEW.id = 6");
        try {
            assertThat(Polling.until(
                            () -> failure("SELECT * FROM plain WHERE id = 6").contains("has gained a trigger"), SOON))
                    .isTrue();
        } finally {
            low.execute("DELETE FROM plain WHERE id = 6", "DROP TRIGGER t");
        }
        assertThat(Polling.until(() -> failure("SELECT * FROM plain").isEmpty(), SOON))
                .isTrue();
        twin.assertSame("SELECT * FROM plain");
    }

    @Test
    void aDuplicateThatSlippedThroughStopsItsTable(Twin twin) {
        List<Shard> shards = CLUSTER.shards("fired");
        shards.getFirst().execute("INSERT INTO item (serial, id, code) VALUES (9001, 1, 5)");
        shards.getLast().execute("INSERT INTO item (serial, id, code) VALUES (9002, 4, 5)");
        onShards("CREATE TRIGGER t BEFORE INSERT ON item FOR EACH ROW SET NEW.code = 5");
        try {
            assertThat(Polling.until(
                            () -> failure("SELECT * FROM item").contains("key code of fired.item has 1 duplicate"),
                            SOON))
                    .isTrue();
        } finally {
            onShards("DELETE FROM item");
            dropTriggers();
        }
        assertThat(Polling.until(() -> failure("SELECT * FROM item").isEmpty(), SOON))
                .isTrue();
        twin.assertSame("SELECT * FROM item");
    }

    @Test
    void copiesAndGeneratedKeysAreGuardedToo(Twin twin) {
        String update = "UPDATE rate SET note = 'x' WHERE id = 9";
        onShards("CREATE TRIGGER t BEFORE UPDATE ON rate FOR EACH ROW SET NEW.note = UUID()");
        awaitRefusal(update);
        twin.assertRefused(update, "differ between the copies");
        dropTriggers();
        twin.assertSame(update);
        CLUSTER.shards("fired")
                .getLast()
                .execute("CREATE TRIGGER t BEFORE UPDATE ON rate FOR EACH ROW SET NEW.note = 'y'");
        awaitRefusal(update);
        twin.assertRefused(update, "different triggers");
        dropTriggers();
        onShards("CREATE TRIGGER t BEFORE INSERT ON derived FOR EACH ROW SET NEW.base = 2");
        awaitRefusal("INSERT INTO derived (base) VALUES (1)");
        twin.assertRefused("INSERT INTO derived (base) VALUES (1)", "changes column twice");
    }

    @Test
    void harmlessTriggersKeepWorking(Twin twin) {
        everywhere("""
                CREATE TRIGGER t BEFORE INSERT ON plain FOR EACH ROW BEGIN
                  IF NEW.id = 13 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'it''s SET NEW.id = 1'; END IF;
                  SET NEW.note = CONCAT(REPLACE(NEW.note, 'a', 'b'), IF(TRUE, NEW.id = 2, 0), (SELECT r.note FROM rate r WHERE r.id = 1));
                END""");
        twin.assertSame("ALTER TABLE plain COMMENT 'has a trigger'");
        twin.assertSame("INSERT INTO plain VALUES (2, 'a'), (8, 'aa')");
        twin.assertSameError("INSERT INTO plain VALUES (13, '')", 1644);
        twin.assertSame("SELECT * FROM plain");
        dropTriggers();

        CLUSTER.shards("fired")
                .getFirst()
                .execute("CREATE TRIGGER t AFTER INSERT ON solo FOR EACH ROW INSERT INTO journal VALUES (NEW.id)");
        CLUSTER.reference()
                .execute(
                        "fired",
                        "CREATE TRIGGER t AFTER INSERT ON solo FOR EACH ROW INSERT INTO journal VALUES (NEW.id)");
        twin.assertSame("ALTER TABLE solo COMMENT 'has a trigger'");
        twin.assertSame("INSERT INTO solo VALUES (5)");
        twin.assertSame("SELECT * FROM journal");
        dropTriggers();

        onShards("CREATE TRIGGER t BEFORE INSERT ON rate FOR EACH ROW SET NEW.note = NOW(6)");
        twin.assertSame("ALTER TABLE rate COMMENT 'has a trigger'");
        twin.assertSame("INSERT INTO rate VALUES (2, '')");
        assertThat(CLUSTER.shards("fired").stream()
                        .map(shard -> shard.column("SELECT note FROM rate WHERE id = 2"))
                        .distinct())
                .hasSize(1);
    }

    @Test
    void keysThatMysqlComputesFollowTheirRows(Twin twin) {
        twin.assertSame("SET timestamp = 1700000000");
        for (int n = 1; n <= 8; n++) {
            twin.assertSame("INSERT INTO stamped VALUES (%d, '2020-01-0%<d')".formatted(n));
            twin.assertSame("UPDATE stamped SET n = -n WHERE at = '2020-01-0%d'".formatted(n));
        }
        twin.assertSame("SELECT n FROM stamped WHERE at = '2023-11-14 22:13:20'");
        // Another test drops a trigger of this table behind the proxy's back, which takes a refresh to be noticed.
        assertThat(Polling.until(
                        () -> failure("VEXPLAIN UPDATE derived SET base = base + 1")
                                .isEmpty(),
                        SOON))
                .isTrue();
        twin.assertSame("INSERT INTO derived (base) VALUES (1), (2), (3)");
        twin.assertSame("UPDATE derived SET base = base + 1");
        for (int twice = 2; twice <= 8; twice += 2) {
            twin.assertSame("SELECT * FROM derived WHERE twice = " + twice);
        }
    }

    private static void everywhere(String sql) {
        onShards(sql);
        CLUSTER.reference().execute("fired", sql);
    }

    private static void onShards(String sql) {
        CLUSTER.shards("fired").forEach(shard -> shard.execute(sql));
    }

    /** Planning is enough to be refused, and writes nothing meanwhile. */
    private static void awaitRefusal(String sql) {
        assertThat(Polling.until(() -> failure("VEXPLAIN " + sql).contains("trigger"), SOON))
                .isTrue();
    }

    private static String failure(String sql) {
        Throwable failure = catchThrowable(() -> CLUSTER.proxy().execute("fired", sql));
        return failure == null ? "" : failure.getMessage();
    }
}
