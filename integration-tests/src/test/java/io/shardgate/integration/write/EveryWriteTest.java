package io.shardgate.integration.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EveryWriteTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Shop.keyspace("every_write"));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO item (id) VALUES (20 + 1), (LENGTH('abc') * 10), ('40.6')",
                "INSERT INTO item SET units = 21, id = units + 1",
                "INSERT INTO item (id, units) VALUES (@n := 30, 1), (@n := @n + 1, 2)",
                "INSERT INTO item (id, name) VALUES ((SELECT MAX(seat) FROM account), (SELECT name FROM colour WHERE id = 1))",
                "INSERT INTO derived (id) VALUES (7), (8)",
                "INSERT IGNORE INTO item VALUES (1, 1, 'a'), (21, 13, 'check'), (22, 999, 'much too long'), (21, 2, 'b'), (4, 0, '')",
                "INSERT IGNORE INTO account (id, email) VALUES (7, 'U1@x'), (8, 'new'), (9, 'NEW'), (3, 'other'), (10, NULL), (11, NULL)",
                "INSERT INTO item VALUES (1, 1, 'a'), (21, 2, 'b'), (4, 4, 'n0'), (21, 3, 'c') ON DUPLICATE KEY UPDATE id = VALUES(id), units = VALUES(units)",
                "INSERT INTO item VALUES (1, 1, 'a') ON DUPLICATE KEY UPDATE id = item.id + 30",
                "INSERT INTO account (id, email) VALUES (7, 'u4@x'), (8, 'b'), (9, 'b') AS new ON DUPLICATE KEY UPDATE visits = account.visits + new.id",
                "INSERT INTO account (id, seat) SELECT units + 20, units * 10 FROM item WHERE id < 9 ON DUPLICATE KEY UPDATE visits = LENGTH(item.name)",
                "INSERT INTO item (id, units) SELECT * FROM (SELECT seat DIV 20 AS k, COUNT(*) AS n FROM account GROUP BY k) d ON DUPLICATE KEY UPDATE units = d.n",
                "INSERT INTO member (id, login, city) VALUES (7, 'm1', 'x'), (8, 'm8', 'x') ON DUPLICATE KEY UPDATE login = 'was1', city = NULL",
                "INSERT INTO member (id, login, city) VALUES (7, 'é', 'x'), (8, 'm8', NULL), (9, 'm9', 'c1')",
                "INSERT INTO member (id, login, city) VALUES (7, UPPER('m7'), 5.0)",
                "INSERT INTO badge VALUES ('m1', 'gold'), ('M4', 'tin'), ('m3', 'tin')",
                "INSERT INTO twice VALUES (1, 1), (4, NULL)",
                "INSERT INTO odd_keys VALUES (3, 'ab%|long', 'words', 8, '2024-02-29', 'm'), (4, NULL, NULL, NULL, '2024-02-29', NULL)",
                "INSERT IGNORE INTO odd_keys (id, url, word, amount) VALUES (3, 'A_%|x', 'a', 1), (4, 'b', 'WORD', 2), (5, 'c', 'c', 9), (6, 'd', 'd', 3)",
                "REPLACE INTO item VALUES (1, 1, 'n1'), (3, 9, 'x'), (21, 0, NULL)",
                "REPLACE INTO account VALUES (4, 'u1@x', 30, 9), (2, 'u2@x', 20, 0), (7, 'u1@x', NULL, 1)",
                "REPLACE INTO member VALUES (4, 'm1', 'far', 0)",
                "REPLACE INTO parent SELECT id, 'again' FROM item WHERE id < 3",
                "INSERT INTO item SELECT id + 100, units, name FROM item",
                "INSERT INTO item (id, units) SELECT MAX(id) + 50, COUNT(*) FROM item GROUP BY name",
                "INSERT INTO item (id) SELECT seat + 100 FROM account UNION SELECT id + 200 FROM member ORDER BY 1 LIMIT 8",
                "INSERT INTO item (id) WITH RECURSIVE n (i) AS (SELECT 20 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i FROM n",
                "INSERT INTO keyless (id, name) SELECT i.id, m.login FROM item i JOIN member m ON m.score = i.units + 1",
                "INSERT INTO typed SELECT 4, weight, price, flags, size, tags, moment, born, doc, raw, latin, spot FROM typed",
                "INSERT INTO colour SELECT id + 10, email FROM account",
                "INSERT INTO setting SELECT id + 10, seat FROM account",
                "INSERT INTO item (id) SELECT id FROM account WHERE FALSE"
            })
    void insertsAsMysqlDoes(String sql, Twin twin) {
        Shop shop = new Shop(twin, sql);
        twin.assertSame(sql);
        shop.assertIntact();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE item SET units = 0 ORDER BY name DESC, id LIMIT 5",
                "UPDATE item SET id = id + 1 ORDER BY id DESC",
                "UPDATE item SET id = 40 WHERE id = 1",
                "UPDATE item SET id = 1, name = 'same' WHERE id = 1",
                "UPDATE item SET units = (@n := IFNULL(@n, 20) + 1) ORDER BY id DESC",
                "UPDATE IGNORE item SET id = id + 2 WHERE id IN (1, 11, 12)",
                "UPDATE account SET seat = seat + 10 ORDER BY seat DESC",
                "UPDATE account SET email = 'U1@X', seat = 11 WHERE id = 1",
                "UPDATE account SET email = NULL",
                "UPDATE IGNORE account SET seat = seat + 10 WHERE id IN (1, 6)",
                "UPDATE member SET login = 'new', city = 'c0' WHERE login = 'm1'",
                "UPDATE member SET city = 'all'",
                "UPDATE member SET id = id + 20, login = CONCAT(login, 'x') WHERE city = 'c1'",
                "UPDATE derived SET amount = amount + 17",
                "UPDATE derived SET amount = 45 WHERE id = 1",
                "UPDATE keyless SET id = 4 WHERE name = BINARY 'a' LIMIT 1",
                "UPDATE keyless SET id = id + 1",
                "UPDATE typed SET id = 4",
                "UPDATE parent SET name = 'kept' ORDER BY id LIMIT 3",
                "UPDATE child SET parent_id = 4 WHERE name = 'b'",
                "UPDATE parent p JOIN child c ON c.parent_id = p.id AND c.line = 1 SET p.name = 'both', c.name = 'both'",
                "UPDATE item i JOIN account a ON a.seat = i.id * 5 SET i.name = a.email, a.visits = i.id",
                "UPDATE item i LEFT JOIN account a ON a.seat = i.id * 5 SET i.name = 'alone' WHERE a.id IS NULL",
                "UPDATE item a JOIN item b ON a.id = 1 AND b.id = 4 SET a.name = 'x', b.name = 'y'",
                "UPDATE item a JOIN item b ON b.id = a.id + 1 SET a.name = b.id",
                "UPDATE item SET units = (SELECT COUNT(*) FROM account WHERE seat > item.id * 5)",
                "UPDATE every_write.item SET every_write.item.units = 0 WHERE id IN (SELECT seat DIV 5 FROM account)",
                "WITH top AS (SELECT MAX(seat) AS seat FROM account) UPDATE item JOIN top SET units = top.seat WHERE id < 5",
                "UPDATE colour JOIN account ON account.id = colour.id + 1 SET name = email",
                "UPDATE colour SET name = CONCAT(name, '!') ORDER BY name LIMIT 2",
                "UPDATE setting SET amount = (SELECT SUM(seat) FROM account) WHERE id = 2",
                "DELETE FROM item ORDER BY name, id DESC LIMIT 5",
                "DELETE FROM item WHERE units > (SELECT AVG(score) FROM member) ORDER BY id LIMIT 3",
                "DELETE FROM item WHERE id IN (SELECT id FROM (SELECT MAX(id) AS id FROM item GROUP BY name) last)",
                "DELETE FROM keyless WHERE name = 'a' ORDER BY BINARY name DESC LIMIT 2",
                "DELETE FROM member WHERE login = 'm4'",
                "DELETE FROM member WHERE score > 2",
                "DELETE FROM parent ORDER BY id LIMIT 1",
                "DELETE m FROM member m JOIN account a ON a.seat = m.score * 20",
                "DELETE i, a FROM item i JOIN account a ON a.seat = i.id * 5",
                "DELETE a FROM item a JOIN item b ON a.name = b.name AND a.id > b.id",
                "DELETE FROM item USING item, colour WHERE item.id = colour.id",
                "DELETE FROM item WHERE NOT EXISTS (SELECT 1 FROM account WHERE seat = item.units * 10)"
            })
    void changesAsMysqlDoes(String sql, Twin twin) {
        Shop shop = new Shop(twin, sql);
        twin.assertSame(sql);
        shop.assertIntact();
        twin.assertSame("SELECT @n + 0e0");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            INSERT INTO item (id, units) VALUES (21, 1), (22, 1), (23, 1), (24, 999)      | 1264
            INSERT INTO item (id, units) VALUES (20 + 1, 1), (22, 13)                     | 3819
            INSERT INTO item (id, units) VALUES (21, 1), (22, 1), (23)                    | 1136
            INSERT INTO item (id) SELECT id, seat FROM account                            | 1136
            INSERT INTO item (units) VALUES (1)                                           | 1364
            INSERT INTO item (id, missing) VALUES (20 + 1, 1)                             | 1054
            INSERT INTO item (id) SELECT seat DIV 5 FROM account WHERE id > 5             | 1062
            INSERT INTO derived VALUES (9, 9, 9, 9)                                       | 3105
            INSERT INTO account (id, email) VALUES (21, 'free'), (22, 'U1@X')             | 1062
            INSERT INTO account (id, email) VALUES (7, 'same'), (8, 'same'), (9, 'same')  | 1062
            INSERT INTO account (id, seat) VALUES (11, 9.6)                               | 1062
            INSERT INTO account (id) VALUES (1) ON DUPLICATE KEY UPDATE seat = 40         | 1062
            INSERT INTO odd_keys (id, word) VALUES (4, 'WORD')                            | 1062
            INSERT INTO odd_keys (id, amount) VALUES (4, 9)                               | 1062
            INSERT INTO odd_keys (id, day, size) VALUES (4, 20240229, 1)                  | 1062
            "INSERT INTO odd_keys (id, url) VALUES (4, 'A_%|other')"                      | 1062
            INSERT INTO member (id, login) VALUES (7, 'm7'), (8, 'm4')                    | 1062
            UPDATE item SET id = id + 1                                                   | 1062
            UPDATE item SET id = 4 WHERE id = 1                                           | 1062
            UPDATE account SET email = 'u4@x' WHERE id = 1                                | 1062
            UPDATE account SET seat = 7                                                   | 1062
            UPDATE member SET login = 'm4' WHERE id = 1                                   | 1062
            UPDATE item SET id = id + 20 WHERE CAST(name AS SIGNED) = 1                        | 1292
            UPDATE item SET units = 1 WHERE id IN (SELECT units FROM item)                | 1093
            UPDATE item JOIN account ON seat = units SET units = 1 LIMIT 1                | 1221
            UPDATE item SET missing = 1 LIMIT 1                                           | 1054
            UPDATE item SET units = (SELECT seat FROM account)                            | 1242
            DELETE other FROM item JOIN account ON seat = units                           | 1109
            """)
    void failsInMysqlsWordsAndChangesNothing(String sql, int error, Twin twin) {
        Shop shop = new Shop(twin, sql + " setting");
        twin.assertAllSame("BEGIN", "DELETE FROM setting WHERE id = 1");
        String message = twin.assertSameError(sql, error).message();
        assertThatThrownBy(() -> twin.reference().createStatement().execute(sql))
                .hasMessage(message);
        twin.assertSame("COMMIT");
        shop.assertIntact();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO item VALUES (21, 1, 'a'), (22, 999, 'b'), (23, 1, 'c'), (24, 1, 'much too long'), (25, -999, 'e')",
                "INSERT INTO item (id, units) VALUES (21, NULL), (22, 1), (23, 1)",
                "INSERT INTO item (id) VALUES (99999999999), (NULL), ('31 dozen')",
                "UPDATE item SET units = 999 ORDER BY id LIMIT 3"
            })
    void warnsAsMysqlDoesOutsideStrictMode(String sql, Twin twin) {
        Shop shop = new Shop(twin, sql);
        twin.assertAllSame("SET sql_mode = ''", sql);
        Shop.assertSameMessages(twin);
        shop.assertIntact();
    }

    @Test
    void preparedWritesKeepTheirParameters(Twin twin) {
        Shop shop = new Shop(twin, "item member account typed");
        twin.assertSame(Sql.prepared("INSERT INTO item VALUES (? + 1, ?, ?), (?, 1, 'b')", 20, 3, "é", 30));
        twin.assertSame(Sql.prepared("INSERT INTO member (id, login, city) VALUES (?, ?, ?)", 7, "m7", null));
        twin.assertSame(Sql.prepared(
                "INSERT INTO account (id, email) VALUES (?, ?) ON DUPLICATE KEY UPDATE visits = ?", 9, "u1@x", 4));
        twin.assertSame(Sql.prepared("UPDATE item SET id = id + ? WHERE name = ? ORDER BY id LIMIT ?", 50, "n1", 2));
        twin.assertSame(Sql.prepared("UPDATE typed SET id = ? WHERE id = ?", 4, 1));
        twin.assertSame(Sql.prepared("UPDATE member SET login = ?, score = ? WHERE id = ?", "new", 9, 2));
        twin.assertSame(
                Sql.prepared("DELETE FROM item WHERE id IN (SELECT seat DIV ? FROM account) AND units > ?", 10, 2));
        twin.assertSameError(Sql.prepared("INSERT INTO account (id, email) VALUES (?, ?)", 11, "u1@x"), 1062);
        shop.assertIntact();
    }

    @Test
    void aSessionsSettingsChangeNoMovedValue(Twin twin) {
        Shop shop = new Shop(twin, "item account typed");
        twin.assertAllSame(
                "SET time_zone = '+05:30', sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,TRADITIONAL', sql_select_limit = 1, character_set_results = latin1",
                "UPDATE typed SET id = 4 WHERE moment > '2024-01-01'",
                "UPDATE item SET id = id + 20",
                "INSERT IGNORE INTO account (id, seat) VALUES (7, 10), (8, 20), (9, 90)",
                "SET time_zone = DEFAULT, sql_mode = DEFAULT, sql_select_limit = DEFAULT, character_set_results = utf8mb4");
        shop.assertIntact();
    }

    @Test
    void aTransactionReusesTheKeysThatItHasFreed(Twin twin) {
        Shop shop = new Shop(twin, "account member");
        twin.assertAllSame(
                "BEGIN",
                "DELETE FROM account WHERE id = 1",
                "INSERT INTO account (id, email) VALUES (11, 'u1@x')",
                "INSERT INTO account (id, email) VALUES (12, 'u1@x') ON DUPLICATE KEY UPDATE visits = 5",
                "UPDATE member SET login = 'gone' WHERE id = 1",
                "UPDATE member SET login = 'm1' WHERE id = 4");
        twin.assertSameError("INSERT INTO account (id, email) VALUES (1, 'u1@x')", 1062);
        twin.assertSame("COMMIT");
        shop.assertIntact();
    }

    @Test
    void aWriteReadsTheLatestRowsRatherThanItsSnapshot(Twin twin, Twin other) {
        Shop shop = new Shop(twin, "item account");
        twin.assertAllSame("BEGIN", "SELECT * FROM account");
        other.assertSame("UPDATE account SET seat = 99 WHERE id = 4");
        twin.assertAllSame(
                "INSERT INTO item (id) SELECT MAX(seat) FROM account",
                "UPDATE item SET units = (SELECT MAX(seat) FROM account) WHERE id = 1",
                "UPDATE item JOIN account ON seat = item.id SET name = email",
                "COMMIT");
        shop.assertIntact();
    }

    @Test
    void aDocumentThatTheStatementLeavesAloneStaysOnItsShard(Twin twin) {
        Shop shop = new Shop(twin, "typed");
        twin.assertAllSame(
                "INSERT INTO typed (id, doc) VALUES (3, JSON_ARRAY(1.50)), (4, JSON_ARRAY(DATE '2024-01-01'))",
                "UPDATE typed SET price = 2, raw = CONCAT(raw, 'x') ORDER BY id LIMIT 3",
                "DELETE FROM typed ORDER BY id DESC LIMIT 1");
        shop.assertIntact();
    }

    @Test
    void aStatementHasOneTimeOnAllShards(Twin twin) {
        Shop shop = new Shop(twin, "typed");
        twin.ask("INSERT INTO typed (id, moment) VALUES (2, NOW(3)), (3, NOW(3)), (4, NOW(3))")
                .ok();
        twin.ask("UPDATE typed SET raw = NOW(6) WHERE SLEEP(0.01) = 0").ok();
        assertThat(twin.ask("SELECT COUNT(DISTINCT moment), COUNT(DISTINCT raw) FROM typed WHERE id > 1")
                        .rows())
                .containsExactly(List.of("1", "1"));
        twin.ask("DELETE FROM typed WHERE id > 1").ok();
        twin.ask("UPDATE typed SET raw = x'00ff27'").ok();
        shop.assertIntact();
    }

    @Test
    void anIgnoredRandomKeyIsTheOneThatWasChecked(Twin twin) {
        Shop shop = new Shop(twin, "item");
        for (int round = 0; round < 10; round++) {
            assertThat(twin.ask("INSERT IGNORE INTO item (id) VALUES (1 + FLOOR(RAND() * 12))")
                            .ok()
                            .affectedRows())
                    .isZero();
        }
        shop.assertIntact();
    }

    @Test
    void refusesToWriteOneRowUnderTwoNames(Twin twin) {
        Shop shop = new Shop(twin, "item");
        twin.assertRefused(
                "UPDATE item a JOIN item b ON a.id = b.id + 1 SET a.name = 'one', b.name = 'other'", "two names");
        twin.assertRefused("DELETE a, b FROM item a JOIN item b ON a.id = b.id + 1", "two names");
        shop.assertIntact();
    }

    @Test
    void anUpdateStaysInThePartitionsThatItNames(Twin twin) {
        twin.assertSame("INSERT INTO halved VALUES (2), (4)");
        twin.assertSameError("UPDATE halved PARTITION (p0) SET id = id + 1 WHERE id = 4", 1748);
        twin.assertSameError("UPDATE halved PARTITION (p0) SET id = id - 1 WHERE id = 2", 1748);
        twin.assertAllSame("UPDATE halved PARTITION (p0) SET id = id + 10", "SELECT * FROM halved");
    }

    @Test
    void refusesWhatWouldPutARowOutOfReach(Twin twin) {
        Shop shop = new Shop(twin, "parent twice badge keyless");
        twin.assertRefused("UPDATE parent SET id = 11 WHERE id = 2", "has_parent");
        assertThat(twin.ask("INSERT INTO keyless VALUES ()").failure().message())
                .contains("NULL of id");
        assertThat(twin.ask("INSERT INTO twice VALUES (1, 4)").failure().message())
                .contains("alias");
        assertThat(twin.ask("INSERT INTO badge VALUES ('nobody', 'tin')")
                        .failure()
                        .message())
                .contains("by_login");
        shop.assertIntact();
    }

    @Test
    void cheapWritesStayCheap(Twin twin) {
        Shop shop = new Shop(twin, "item account");
        assertThat(twin.shardQueries("INSERT INTO item (id) VALUES (21)")).hasSize(1);
        assertThat(twin.shardQueries("INSERT INTO promised VALUES (1, 1)")).hasSize(1);
        assertThat(twin.shardQueries("INSERT INTO ticket (code) VALUES (NULL)")).hasSize(1);
        assertThat(twin.shardQueries("INSERT INTO account (id, email) VALUES (7, 'a')"))
                .hasSize(4);
        assertThat(twin.shardQueries("UPDATE account SET id = 1, email = 'u1@x', visits = 2 WHERE id = 1"))
                .hasSize(3);
        assertThat(twin.shardsReached("UPDATE account SET id = 1, email = 'u1@x', visits = 2 WHERE id = 1"))
                .hasSize(1);
        shop.assertIntact();
    }

    @Test
    void vexplainShowsWhatEachKeyCosts(Twin twin) {
        assertThat(plan(twin, "INSERT INTO account (id) VALUES (1)"))
                .contains("PRIMARY: free", "email: probed on 3 other shards");
        assertThat(plan(twin, "REPLACE INTO member (id) VALUES (1)"))
                .contains("working copy", "login: kept by its lookup", "Lookup by_city");
        assertThat(plan(twin, "INSERT INTO promised SELECT id, seat FROM account"))
                .contains("application guarantees");
        assertThat(plan(twin, "DELETE FROM member WHERE id = 1")).contains("Watched write");
    }

    private static String plan(Twin twin, String sql) {
        return String.join("\n", twin.ask("VEXPLAIN " + sql).column(0));
    }
}
