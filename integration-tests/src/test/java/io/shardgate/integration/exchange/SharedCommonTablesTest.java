package io.shardgate.integration.exchange;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A common table that isn't deterministic is computed once, here over a table that only one shard has. */
class SharedCommonTablesTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("drawn", "ticket")
            .with(
                    "CREATE TABLE ticket (id INT PRIMARY KEY, prize_id INT)",
                    "INSERT INTO ticket VALUES (1, 1), (2, 1), (3, 2), (4, 3)",
                    "CREATE TABLE prize (id INT PRIMARY KEY)",
                    "INSERT INTO prize VALUES (1), (2), (3)"));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT t.id, a.lot = b.lot FROM draw a JOIN ticket t ON t.id = a.prize JOIN draw b ON b.prize = t.prize_id",
                ", pair AS (SELECT a.prize, RAND() < 2 AS won FROM draw a JOIN draw b USING (lot)) SELECT t.id, won FROM pair JOIN ticket t ON t.id = prize WHERE prize_id IN (SELECT prize FROM pair)"
            })
    void allItsUsesSeeTheSameRows(String query, Twin twin) {
        twin.assertSameRows("WITH draw (prize, lot) AS (SELECT id, UUID() FROM prize) " + query + " ORDER BY 1");
    }
}
