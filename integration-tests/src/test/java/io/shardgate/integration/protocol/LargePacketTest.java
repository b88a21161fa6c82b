package io.shardgate.integration.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LargePacketTest {
    /** A payload of this size or more is split, and an exact multiple is followed by an empty packet. */
    private static final int FULL_PACKET = 0xffffff;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("large", "parcel", "marker")
            .with(
                    "CREATE TABLE parcel (id INT PRIMARY KEY, content LONGBLOB)",
                    "CREATE TABLE marker (id INT PRIMARY KEY)",
                    "INSERT INTO marker VALUES (1), (4)"));

    @ParameterizedTest
    @ValueSource(ints = {-1, 0, 1})
    void readsQueriesAroundThePacketSize(int excess, Twin twin) {
        String start = "SELECT id FROM marker WHERE id = 4 AND LENGTH('";
        // Connector/J puts a command byte and two bytes of query attributes first, where the server takes attributes.
        for (int header : List.of(1, 3)) {
            String padding = "x".repeat(FULL_PACKET + excess - header - start.length() - 2);
            assertThat(twin.ask(start + padding + "')").column(0)).containsExactly("4");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 0, 1, 5})
    void writesRowsAroundThePacketSize(int excess, Twin twin) {
        // Four bytes state the length. From 16 MB on it is nine, and the first of them is also the one that starts EOF.
        String select = "SELECT REPEAT('y', " + (FULL_PACKET - 4 + excess) + ") FROM marker";
        twin.assertSame(select + " WHERE id = 1");
        twin.assertSame(select + " ORDER BY id");
    }

    @Test
    void storesAndReturnsAValueOfSeveralPackets(Twin twin) throws SQLException {
        byte[] content = new byte[2 * FULL_PACKET + 1000];
        new Random(2).nextBytes(content);
        twin.ask(Sql.prepared("INSERT INTO parcel VALUES (?, ?)", 3, content)).ok();

        for (String sql : List.of("SELECT content FROM parcel WHERE id = 3", "SELECT content FROM parcel")) {
            try (PreparedStatement select = twin.proxy().prepareStatement(sql);
                    ResultSet rows = select.executeQuery()) {
                assertThat(rows.next()).isTrue();
                assertThat(Arrays.mismatch(rows.getBytes(1), content)).isEqualTo(-1);
            }
        }
    }
}
