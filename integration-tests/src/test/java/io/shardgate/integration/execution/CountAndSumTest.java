package io.shardgate.integration.execution;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CountAndSumTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("totals", "entry", "vacant", "trade")
            .with(
                    "CREATE TABLE entry (id INT PRIMARY KEY, units INT, amount DECIMAL(30, 10), big BIGINT UNSIGNED)",
                    Inserts.numbered(
                            "entry",
                            50,
                            id -> (id % 4 == 0 ? "NULL" : id - 20) + ", " + id
                                    + "000000000000.0000000001, 18446744073709551615"),
                    "CREATE TABLE vacant (id INT PRIMARY KEY, units INT)",
                    "CREATE TABLE trade (id INT PRIMARY KEY, price DECIMAL(36, 18))",
                    Inserts.numbered("trade", 50, id -> id + " / 7e0")));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT COUNT(*) FROM entry",
                "SELECT count( units ) AS filled, COUNT(1) FROM entry",
                "SELECT SUM(units), SUM(amount), SUM(big) FROM entry",
                "SELECT SUM(units * amount), SUM(units > 0), SUM(-amount) FROM entry",
                "SELECT COUNT(*), SUM(units) FROM entry WHERE id IN (1, 3, 4)",
                "SELECT COUNT(units), SUM(units) FROM entry WHERE id % 4 = 0",
                "SELECT COUNT(*), SUM(units) FROM entry WHERE units = 1",
                "SELECT COUNT(*), SUM(units) FROM entry WHERE units IN (-1, 1)",
                "SELECT COUNT(*), SUM(units) FROM entry WHERE id = NULL",
                "SELECT COUNT(*), SUM(units) FROM vacant",
                "SELECT SUM(price * price), SUM(price * price * 0.7), SUM(price * price * price) FROM trade",
                "SELECT SUM(cubed) FROM (SELECT price * price * price AS cubed FROM trade) t",
                "SELECT COUNT(*), SUM(b.amount) FROM entry a JOIN entry b ON a.id = b.id",
                "SELECT COUNT(*) FROM entry LIMIT 1",
                "SELECT COUNT(*) FROM entry LIMIT 0",
                "SELECT COUNT(*) FROM entry LIMIT 1 OFFSET 1"
            })
    void addsUpTheShardsExactly(String sql, Twin twin) {
        twin.assertSame(sql);
        twin.assertSame(Sql.prepared(sql));
    }

    @Test
    void addsUpASumWhoseDigitsComeInAWideCharacterSet(Twin twin) {
        twin.assertSame("SET character_set_results = utf16");

        twin.assertSame("SELECT SUM(units), COUNT(*) FROM entry");
    }
}
