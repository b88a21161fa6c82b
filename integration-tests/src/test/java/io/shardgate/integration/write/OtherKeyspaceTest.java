package io.shardgate.integration.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Writes that involve an unsharded keyspace: as a reference table's source, a sequence's home, or a target. */
class OtherKeyspaceTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.sharded("spread", 4, """
                    sharded: true
                    vindexes: {by_id: {type: hash}}
                    tables:
                      region: {type: reference, source: whole.region}
                      remark: {type: reference}
                      store: {column_vindexes: [{column: id, name: by_id}]}
                      audited: {column_vindexes: [{column: id, name: by_id}]}
                      visit:
                        column_vindexes: [{column: id, name: by_id}]
                        auto_increment: {column: id, sequence: whole.visit_seq}
                    """)
                    .with(
                            "CREATE TABLE region (code CHAR(2) PRIMARY KEY, name VARCHAR(40))",
                            "CREATE TABLE remark (id INT PRIMARY KEY, origin VARCHAR(64))",
                            "CREATE TABLE store (id INT PRIMARY KEY, code CHAR(2), UNIQUE KEY (code))",
                            "CREATE TABLE audited (id INT PRIMARY KEY, amount INT)",
                            "CREATE TABLE visit (id INT PRIMARY KEY, page INT UNIQUE)"),
            new Keyspace("whole", List.of("-"), "tables: {visit_seq: {type: sequence}, region: {}}", List.of())
                    .with(
                            "CREATE TABLE region (code CHAR(2) PRIMARY KEY, name VARCHAR(40))",
                            "CREATE TABLE report (id INT AUTO_INCREMENT PRIMARY KEY, amount INT)",
                            "CREATE TABLE visit_seq (id INT PRIMARY KEY, next_id BIGINT, cache BIGINT)",
                            "INSERT INTO visit_seq VALUES (0, 100, 10)"));

    @Test
    void aReferenceTableAndItsSourceStayIdentical(Twin twin) {
        // The proxy refuses to create this key, but an adopted database may have it.
        CLUSTER.shards("spread")
                .forEach(shard -> shard.execute(
                        "ALTER TABLE store ADD FOREIGN KEY (code) REFERENCES region (code) ON UPDATE CASCADE"));
        twin.assertSame("ALTER TABLE store COMMENT 'has a foreign key'");
        Stream.of(
                        "INSERT INTO region VALUES ('no', 'Norway'), ('pe', 'Peru')",
                        "INSERT INTO whole.region VALUES ('fr', UUID())",
                        "INSERT INTO store VALUES (1, 'no'), (4, 'pe')",
                        "UPDATE spread.region SET name = RAND() WHERE code = 'no'",
                        "UPDATE region JOIN store USING (code) SET name = CONCAT(name, id)",
                        "DELETE FROM whole.region ORDER BY code LIMIT 1")
                .forEach(sql -> twin.ask(sql).ok());
        twin.assertRefused("UPDATE region SET code = 'nn' WHERE code = 'no'", "cascades");
        assertThat(twin.ask("DELETE FROM region WHERE code = 'pe'").failure().number())
                .isEqualTo(1451);
        assertThat(Stream.concat(CLUSTER.shards("spread").stream(), CLUSTER.shards("whole").stream())
                        .map(shard -> shard.column("SELECT CONCAT(code, name) FROM region ORDER BY code"))
                        .distinct())
                .singleElement()
                .satisfies(rows -> assertThat(rows).hasSize(2).contains("pePeru4"));
    }

    @Test
    void copiesAgreeOnADefaultThatEachShardWouldComputeDifferently(Twin twin) {
        // The proxy refuses to create this default, but an adopted database may have it.
        String adopted = "ALTER TABLE remark ALTER origin SET DEFAULT (DATABASE())";
        twin.assertRefused(adopted, "DATABASE()");
        CLUSTER.shards("spread").forEach(shard -> shard.server().endpoint().execute(shard.database(), adopted));
        twin.assertSame("ALTER TABLE remark COMMENT 'read again'");
        twin.assertSame("INSERT INTO remark (id) VALUES (1)");

        assertThat(CLUSTER.shards("spread").stream()
                        .map(shard -> shard.column("SELECT origin FROM remark"))
                        .distinct())
                .hasSize(1);
    }

    @Test
    void aSequenceNumbersEveryKindOfInsert(Twin twin) {
        assertThat(Stream.of(
                                "INSERT INTO visit (page) VALUES (1), (2)",
                                "INSERT INTO visit (page) SELECT page + 2 FROM visit",
                                "INSERT IGNORE INTO visit (id, page) VALUES (0, 1), (NULL, 5)")
                        .map(sql -> twin.ask(sql).ok().insertId()))
                .containsExactly(100L, 102L, 104L);
        twin.assertSame("ALTER TABLE visit ADD twice INT AS (id * 2)");
        twin.ask("INSERT INTO visit (page) VALUES (3 + 3)").ok();
        twin.ask("REPLACE INTO visit (id, page) VALUES (7, 1)").ok();
        assertThat(twin.ask("SELECT twice - id - id FROM visit").column(0))
                .hasSize(6)
                .containsOnly("0");
        twin.assertRefused("REPLACE INTO visit (page) VALUES (1)", "sequence");
    }

    @Test
    void anUnshardedTableTakesRowsFromShardsAndATriggerIsNotMisled(Twin twin) {
        twin.assertAllSame(
                Inserts.numbered("audited", 8, id -> "" + id * 3),
                "INSERT INTO whole.report (amount) SELECT amount FROM audited ORDER BY id",
                "UPDATE whole.report r JOIN audited a ON a.amount = r.id SET r.amount = -a.id",
                "UPDATE audited a JOIN whole.report r ON a.id = r.id SET a.amount = r.amount, r.amount = 0",
                "SELECT * FROM whole.report",
                "SELECT * FROM audited");
        CLUSTER.shards("spread")
                .forEach(shard ->
                        shard.execute("CREATE TRIGGER noted BEFORE UPDATE ON audited FOR EACH ROW SET NEW.amount = 1"));
        twin.assertSame("ALTER TABLE audited COMMENT 'has a trigger'");
        twin.assertRefused("UPDATE audited SET amount = 0 LIMIT 1", "triggers");
    }
}
