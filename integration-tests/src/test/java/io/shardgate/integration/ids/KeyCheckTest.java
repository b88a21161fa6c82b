package io.shardgate.integration.ids;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Shard;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import io.shardgate.proxy.cluster.check.KeyCheck;
import io.shardgate.proxy.cluster.layout.TopologyChange;
import io.shardgate.proxy.cluster.placement.Adoption;
import io.shardgate.proxy.config.Config;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class KeyCheckTest {
    /** A column's type, a unique key over it, and two values. */
    private record Pair(String type, String key, String one, String other) {}

    private static final List<Pair> PAIRS = List.of(
            new Pair("INT", "%s", "7", "7"),
            new Pair("INT", "%s", "NULL", "NULL"),
            new Pair("INT", "%s, nothing", "7", "7"),
            new Pair("INT", "%s, same", "7", "7"),
            new Pair("INT", "(ABS(%s))", "7", "-7"),
            new Pair("BIGINT", "%s", "9007199254740993", "9007199254740992"),
            new Pair("FLOAT", "%s", "1.0000001", "1.0000002"),
            new Pair("DOUBLE", "%s", "0", "-0e0"),
            new Pair("VARCHAR(9)", "%s", "'Straße'", "'STRASSE'"),
            new Pair("VARCHAR(9)", "%s", "'a'", "'a '"),
            new Pair("VARCHAR(9)", "%s", "''", "''"),
            new Pair("VARCHAR(9) COLLATE utf8mb4_general_ci", "%s", "'é'", "'E  '"),
            new Pair("VARCHAR(9) COLLATE utf8mb4_unicode_ci", "%s", "'a'", "'a\u00a0'"),
            new Pair("VARCHAR(9) COLLATE utf8mb4_bin", "%s", "'a'", "'A'"),
            new Pair("VARCHAR(9) COLLATE utf8mb4_0900_as_cs", "%s", "'a'", "'á'"),
            new Pair("VARCHAR(9) CHARSET latin1", "%s", "'ü'", "'y '"),
            new Pair("VARCHAR(9) CHARSET utf16", "%s", "'a'", "'A '"),
            new Pair("TEXT", "%s(2)", "'äbc'", "'ABD'"),
            new Pair("VARCHAR(9)", "(REVERSE(%s))", "'ab'", "'AB'"),
            new Pair("VARBINARY(9)", "%s", "'a'", "'a '"),
            new Pair("BLOB", "%s(1)", "X'ff01'", "X'ff02'"),
            new Pair("ENUM('x', 'y')", "%s", "'y'", "2"),
            new Pair("BIT(9)", "%s", "256", "256"),
            new Pair("TIMESTAMP(3)", "%s", "'2020-01-01 00:00:00.001'", "'2020-01-01 00:00:00.002'"));

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("keyed", 4, """
                    sharded: true
                    vindexes: {by_hash: {type: hash}}
                    tables:
                      pairs: &by_owner {column_vindexes: [{column: owner, name: by_hash}]}
                      counted: *by_owner
                      seq: {type: sequence, pinned: "00"}
                      sequenced:
                        <<: *by_owner
                        auto_increment: {column: id, sequence: seq}
                    """)
            .with(
                    IntStream.range(0, PAIRS.size())
                            .mapToObj(at -> "c%d %s, UNIQUE k%1$d (%3$s)"
                                    .formatted(
                                            at,
                                            PAIRS.get(at).type(),
                                            PAIRS.get(at).key().formatted("c" + at)))
                            .collect(Collectors.joining(
                                    ", ", "CREATE TABLE pairs (owner INT, nothing INT, same INT DEFAULT 1, ", ")")),
                    "CREATE TABLE counted (id INT AUTO_INCREMENT PRIMARY KEY, owner INT)",
                    "CREATE TABLE sequenced (id INT, owner INT, PRIMARY KEY (owner, id))",
                    "CREATE TABLE seq (id INT PRIMARY KEY, next_id BIGINT, cache BIGINT) COMMENT 'vitess_sequence'",
                    "INSERT INTO seq VALUES (0, 1, 10)"));

    private static Config config() {
        return Config.load(CLUSTER.config().write());
    }

    private static List<String> findings(String about) {
        return KeyCheck.run(TopologyChange.of(config(), null)).stream()
                .filter(finding -> finding.message().contains(about))
                .map(finding -> finding.severity() + " " + finding.message())
                .toList();
    }

    @Test
    void findsJustTheDuplicatesThatOneMysqlRefuses(Twin twin) {
        List<Shard> shards = CLUSTER.shards("keyed");
        List<String> refused = new ArrayList<>();
        for (int at = 0; at < PAIRS.size(); at++) {
            String insert = "INSERT INTO pairs (owner, c" + at + ") VALUES ";
            String one = insert + "(1, " + PAIRS.get(at).one() + ")";
            String other = insert + "(4, " + PAIRS.get(at).other() + ")";
            shards.getFirst().execute(one);
            shards.getLast().execute(other);
            twin.askReference(Sql.text(one)).ok();
            if (twin.askReference(Sql.text(other)).failed()) {
                refused.add("ERROR key k" + at + " of keyed.pairs has 1 duplicate value across shards");
            }
        }

        assertThat(refused).hasSizeBetween(10, PAIRS.size() - 5);
        assertThat(findings("keyed.pairs"))
                .map(finding -> finding.substring(0, finding.indexOf(':')))
                .containsExactlyInAnyOrderElementsOf(refused);
        assertThat(findings("key k0 ")).singleElement().asString().endsWith("'7' on -40 and c0-");
    }

    @Test
    void namesCountersAndSequencesThatAreBehindUntilAdoptRaisesThem(Twin twin) {
        assertThat(findings("behind")).isEmpty();
        CLUSTER.shards("keyed")
                .getLast()
                .execute("INSERT INTO counted VALUES (500, 4)", "INSERT INTO sequenced VALUES (700, 4)");

        assertThat(findings("behind"))
                .satisfiesExactly(
                        finding -> assertThat(finding)
                                .startsWith("WARNING the id counter")
                                .contains("500"),
                        finding -> assertThat(finding)
                                .startsWith("ERROR sequence keyed.seq")
                                .contains("700"));

        Adoption.run(config());
        assertThat(findings("behind")).isEmpty();
        assertThat(twin.ask("INSERT INTO counted (owner) VALUES (1)").ok().insertId())
                .isEqualTo(501);
        assertThat(twin.ask("INSERT INTO sequenced (owner) VALUES (1)").ok().insertId())
                .isGreaterThan(700);
    }
}
