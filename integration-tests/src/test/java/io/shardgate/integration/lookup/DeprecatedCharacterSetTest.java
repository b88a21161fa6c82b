package io.shardgate.integration.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** MySQL warns wherever such a set is named, so the proxy's own literals must not name it. */
class DeprecatedCharacterSetTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.sharded("dated", 4, """
            sharded: true
            vindexes:
              by_id: {type: hash}
              email: {type: consistent_lookup_unique, owner: person, params: {table: emails, from: email, to: ksid}}
            tables:
              person: {column_vindexes: [{column: id, name: by_id}, {column: email, name: email}]}
              letter: {column_vindexes: [{column: id, name: by_id}]}
              emails: {pinned: "00"}
            """));

    @ParameterizedTest
    @ValueSource(strings = {"utf8mb3", "ucs2"})
    void lookupsAndKeyFiltersRaiseNoWarning(String charset, Twin twin) {
        String email = "email VARCHAR(30) CHARACTER SET " + charset;
        twin.assertSame("CREATE TABLE emails (" + email + " PRIMARY KEY, ksid VARBINARY(8))");
        twin.assertSame("CREATE TABLE person (id INT PRIMARY KEY, " + email + " UNIQUE)");
        twin.assertSame("CREATE TABLE letter (id INT PRIMARY KEY, " + email + ")");
        twin.assertSame("INSERT INTO person VALUES (1, 'é1'), (3, 'é3'), (4, 'é4')");
        twin.assertSame(Inserts.numbered("letter", 300, id -> "'É" + id + "'"));
        twin.assertSame("UPDATE person SET email = 'é5' WHERE id = 3");
        twin.assertSame("DELETE FROM person WHERE email = 'E4'");
        twin.assertSameError("INSERT INTO person VALUES (4, 'É1')", 1062);

        // The key filter is chosen by the tables' sizes.
        assertThat(twin.ask("ANALYZE TABLE person, letter").failed()).isFalse();
        String join = "SELECT p.id, l.id FROM letter l JOIN person p USING (email)";
        twin.assertSame(join);
        assertThat(twin.shardQueries(join)).anyMatch(sent -> sent.query().contains("`email` IN ("));
        twin.assertSame("DROP TABLE emails, person, letter");
    }
}
