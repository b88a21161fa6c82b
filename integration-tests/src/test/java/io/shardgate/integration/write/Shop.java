package io.shardgate.integration.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import java.util.Map;

/** Tables with every kind of key, on four shards, where ids 1 and 2, 3 and 5, and 4 are on three different shards. */
final class Shop {
    private static final String VSCHEMA = """
            sharded: true
            vindexes:
              by_id: {type: hash}
              by_text: {type: unicode_loose_xxhash}
              by_login:
                {type: consistent_lookup_unique, owner: member, params: {table: login_index, from: login, to: keyspace_id}}
              by_city:
                {type: lookup, owner: member, params: {table: city_index, from: "city,id", to: keyspace_id, ignore_nulls: "true"}}
            tables:
              item: {column_vindexes: [{column: id, name: by_id}]}
              account: {column_vindexes: [{column: id, name: by_id}]}
              promised: {column_vindexes: [{column: id, name: by_id}], guaranteed_unique: [code]}
              odd_keys: {column_vindexes: [{column: id, name: by_id}]}
              derived: {column_vindexes: [{column: bucket, name: by_id}]}
              keyless: {column_vindexes: [{column: id, name: by_id}]}
              typed: {column_vindexes: [{column: id, name: by_id}]}
              parent: {column_vindexes: [{column: id, name: by_id}]}
              child: {column_vindexes: [{column: parent_id, name: by_id}]}
              twice: {column_vindexes: [{column: id, name: by_id}, {column: alias, name: by_id}]}
              member:
                column_vindexes:
                  - {column: id, name: by_id}
                  - {column: login, name: by_login}
                  - {columns: [city, id], name: by_city}
              badge: {column_vindexes: [{column: login, name: by_login}]}
              login_index: {column_vindexes: [{column: login, name: by_text}]}
              city_index: {column_vindexes: [{column: city, name: by_text}]}
              ticket: {column_vindexes: [{column: id, name: by_id}]}
              note: {column_vindexes: [{column: owner, name: by_id}]}
              halved: {column_vindexes: [{column: id, name: by_id}]}
              colour: {type: reference}
              label: {type: reference}
              setting: {pinned: "f0"}
            """;

    /** Each table's first rows, parents first. */
    private static final List<String> ROWS = List.of(
            Inserts.numbered("item", 12, id -> id + ", 'n" + id % 4 + "'"),
            Inserts.numbered("account", 6, id -> "'u" + id + "@x', " + id * 10 + ", 0"),
            Inserts.numbered(
                    "member", 6, id -> "'m" + id + "', " + (id == 6 ? "NULL" : "'c" + id % 2 + "'") + ", " + id),
            Inserts.numbered("parent", 4, id -> "'p" + id + "'"),
            "INSERT INTO child VALUES (1, 1, 'a'), (1, 2, 'b'), (3, 1, 'c')",
            "INSERT INTO badge VALUES ('m2', 'first')",
            "INSERT INTO twice VALUES (9, 9)",
            "INSERT INTO odd_keys VALUES (1, 'a_%|long', 'Word', -9, '2024-02-29', 's')",
            "INSERT INTO derived (id, amount) VALUES (1, 10), (2, 35), (3, 41)",
            "INSERT INTO keyless VALUES (1, 'a', 0.1), (1, 'a', 0.1), (1, 'A', 0.1), (3, NULL, 1.5), (4, 'b', NULL)",
            """
            INSERT INTO typed VALUES (1, 1.2345678, 1.5, b'100000001', '1', 'a,b', '2024-10-27 01:30:00.25', 0,
                '{"a": [1, 2.5, "é"]}', x'00ff27', 'é\\\\', POINT(1, 2))""",
            "INSERT INTO colour VALUES (1, 'red'), (2, 'green'), (3, 'blue')",
            "INSERT INTO setting VALUES (1, 5), (2, 7)");

    private static final Map<String, String> COMPANIONS =
            Map.of("child", "parent", "parent", "child", "member", "badge", "badge", "member");
    private static final List<String> VINDEX_COLUMNS = List.of(
            "item.id",
            "account.id",
            "derived.bucket",
            "keyless.id",
            "typed.id",
            "member.id",
            "member.login",
            "member.city",
            "badge.login");

    private final Twin twin;
    private final List<String> tables;

    /** Puts the first rows back into the tables that a text names. */
    Shop(Twin twin, String text) {
        this.twin = twin;
        List<String> rows = ROWS.stream()
                .filter(insert -> text.contains(tableOf(insert))
                        || text.contains(COMPANIONS.getOrDefault(tableOf(insert), tableOf(insert))))
                .toList();
        this.tables = rows.stream().map(Shop::tableOf).toList();
        tables.reversed().forEach(table -> twin.assertSame("DELETE FROM " + table));
        rows.forEach(twin::assertSame);
    }

    static Keyspace keyspace(String name) {
        return Keyspace.sharded(name, 4, VSCHEMA)
                .with(
                        """
                        CREATE TABLE item (id INT PRIMARY KEY, units TINYINT NOT NULL DEFAULT 0, name VARCHAR(8),
                            CONSTRAINT not_13 CHECK (units <> 13))""",
                        """
                        CREATE TABLE account (id INT PRIMARY KEY, email VARCHAR(20), seat INT, visits INT NOT NULL DEFAULT 0,
                            UNIQUE KEY email (email), UNIQUE KEY seat (seat))""",
                        "CREATE TABLE promised (id INT PRIMARY KEY, code INT, UNIQUE KEY code (code))",
                        """
                        CREATE TABLE odd_keys (id INT PRIMARY KEY, url VARCHAR(40), word VARCHAR(10) COLLATE utf8mb4_bin,
                            amount INT, day DATE, size ENUM('s', 'm'), UNIQUE KEY url (url(4)), UNIQUE KEY word ((LOWER(word))),
                            UNIQUE KEY amount ((ABS(amount))), UNIQUE KEY pair (day, size))""",
                        """
                        CREATE TABLE derived (id INT PRIMARY KEY, amount INT NOT NULL DEFAULT 70,
                            bucket INT AS (amount DIV 10) STORED, half INT AS (amount DIV 2))""",
                        "CREATE TABLE keyless (id INT, name VARCHAR(8), weight FLOAT)",
                        """
                        CREATE TABLE typed (id INT PRIMARY KEY, weight FLOAT, price DECIMAL(8, 3), flags BIT(9),
                            size ENUM('2', '1'), tags SET('a', 'b'), moment TIMESTAMP(3) NULL, born YEAR, doc JSON, raw BLOB,
                            latin VARCHAR(8) CHARSET latin1, spot POINT, hidden INT INVISIBLE DEFAULT (id * 2))""",
                        "CREATE TABLE parent (id INT PRIMARY KEY, name VARCHAR(8))",
                        """
                        CREATE TABLE child (parent_id INT, line INT, name VARCHAR(8), PRIMARY KEY (parent_id, line),
                            CONSTRAINT has_parent FOREIGN KEY (parent_id) REFERENCES parent (id) ON DELETE CASCADE)""",
                        "CREATE TABLE halved (id INT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2",
                        "CREATE TABLE twice (id INT PRIMARY KEY, alias INT)",
                        "CREATE TABLE login_index (login VARCHAR(20) PRIMARY KEY, keyspace_id VARBINARY(16))",
                        "CREATE TABLE city_index (city VARCHAR(20), id INT, keyspace_id VARBINARY(16), PRIMARY KEY (city, id))",
                        """
                        CREATE TABLE member (id INT PRIMARY KEY, login VARCHAR(20) NOT NULL, city VARCHAR(20), score INT DEFAULT 0,
                            UNIQUE KEY login (login))""",
                        "CREATE TABLE badge (login VARCHAR(20), title VARCHAR(8), PRIMARY KEY (login, title))",
                        "CREATE TABLE ticket (id BIGINT AUTO_INCREMENT PRIMARY KEY, code VARCHAR(8), UNIQUE KEY code (code))",
                        "CREATE TABLE note (id INT AUTO_INCREMENT PRIMARY KEY, owner INT NOT NULL, body VARCHAR(8))",
                        "CREATE TABLE colour (id INT PRIMARY KEY, name VARCHAR(40), UNIQUE KEY name (name))",
                        """
                        CREATE TABLE label (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40), token CHAR(36) DEFAULT (UUID()),
                            changed DATETIME(6) DEFAULT NOW(6) ON UPDATE NOW(6))""",
                        "CREATE TABLE setting (id INT PRIMARY KEY, amount INT)");
    }

    /** The rows are MySQL's, each can be found by its vindexes, and the lookups hold nothing else. */
    void assertIntact() {
        tables.forEach(table -> twin.assertSame("SELECT * FROM " + table));
        for (String key : VINDEX_COLUMNS) {
            String table = key.substring(0, key.indexOf('.'));
            if (tables.contains(table)) {
                twin.ask("SELECT DISTINCT " + key + " FROM " + table + " ORDER BY 1 DESC LIMIT 16")
                        .rows()
                        .forEach(value ->
                                twin.assertSame("SELECT * FROM " + table + " WHERE " + key + " = " + value.getFirst()));
            }
        }
        if (tables.contains("typed")) {
            twin.assertSame("SELECT id, hidden, CAST(weight AS DOUBLE), UNIX_TIMESTAMP(moment) FROM typed");
        }
        if (tables.contains("member")) {
            twin.assertSame(Sql.text("SELECT COUNT(*) AS n FROM login_index")
                    .onReference(
                            "SELECT COUNT(*) AS n FROM (SELECT login FROM member UNION SELECT login FROM badge) used"));
            twin.assertSame(Sql.text("SELECT COUNT(*) AS n FROM city_index")
                    .onReference("SELECT COUNT(city) AS n FROM member"));
        }
    }

    private static String tableOf(String insert) {
        return insert.substring("INSERT INTO ".length(), insert.indexOf(' ', "INSERT INTO ".length()));
    }

    /** Also the words of the error or warnings are MySQL's. */
    static void assertSameMessages(Twin twin) {
        assertThat(twin.ask("SHOW WARNINGS").rows())
                .isEqualTo(new Twin(twin.reference(), twin.reference())
                        .ask("SHOW WARNINGS")
                        .rows());
    }
}
