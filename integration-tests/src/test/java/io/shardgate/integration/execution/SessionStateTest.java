package io.shardgate.integration.execution;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With one backend connection for each shard, every client's statement runs where another's has just run. */
class SessionStateTest {
    private static final String STATE = """
            SELECT id, seen, @label, @@sql_mode, @@time_zone, @@div_precision_increment, id / 3,
              @@transaction_isolation, @@collation_connection, @@autocommit
            FROM visit
            """;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("sessions", "visit")
                    .with(
                            "CREATE TABLE visit (id INT PRIMARY KEY, seen TIMESTAMP NULL)",
                            Inserts.numbered("visit", 20, id -> "'2024-03-01 12:00:00'")))
            .set("pool.size", 1)
            .set("pool.reserve", 0);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET time_zone = '+05:30'",
                "SET SESSION sql_mode = 'ANSI_QUOTES'",
                "SET @@session.sql_mode = CONCAT(@@sql_mode, ',PAD_CHAR_TO_FULL_LENGTH')",
                "SET LOCAL div_precision_increment = 8, @label := 'both'",
                "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
                "SET NAMES utf8mb4 COLLATE utf8mb4_bin",
                "/*!40103 SET TIME_ZONE='-02:00' */",
                "SET @Label = 'mine'"
            })
    void aSettingFollowsItsClientAndReachesNoOther(String set, Twin owner, Twin neighbour) {
        owner.assertSame(set);
        for (String read : List.of(STATE + "WHERE id = 1", STATE + "WHERE id = 4", STATE)) {
            owner.assertSame(read);
            neighbour.assertSame(read);
            owner.assertSame(Sql.prepared(read));
            neighbour.assertSame(Sql.prepared(read));
        }
        CLUSTER.twin("sessions").assertSame(STATE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-7",
                "18446744073709551615",
                "1.50",
                "1e0 / 3",
                "-1.2345678901234567e-100",
                "-1.2345678901234567e-100 * 3",
                "NULL",
                "''",
                "'it''s \\\\ \\0 🦉'",
                "x'ff00'",
                "_latin1 x'e9'",
                "'a' COLLATE utf8mb4_bin",
                "DATE '2024-02-29'",
                "(SELECT seen FROM visit WHERE id = 4)"
            })
    void aUserVariableKeepsItsValueAndType(String value, Twin owner, Twin neighbour) {
        String read = "SELECT id, @v, @v = 'A', COLLATION(@v) FROM visit WHERE id = ";

        owner.assertSame("SET @v = " + value);
        for (int id : List.of(1, 3, 4)) {
            neighbour.assertSame(read + id);
            owner.assertSame(read + id);
        }
    }

    @Test
    void aUserVariableIsEvaluatedOnce(Twin twin) {
        twin.assertSame("SET @token = UUID(), @n = 1");
        twin.assertSame("SET @n = @n + 1");

        assertThat(Set.copyOf(twin.ask("SELECT @token FROM visit").column(0))).hasSize(1);
        twin.assertAllSame("SELECT @n FROM visit", "SELECT * FROM visit WHERE id = @n");
    }

    @Test
    void aVariableAssignedByAQueryStaysWithItsClient(Twin owner, Twin neighbour) {
        owner.assertSame("SELECT id INTO @found FROM visit WHERE id = 4");
        neighbour.assertSame("SELECT @found FROM visit");
        owner.assertSame("SELECT @found FROM visit");

        owner.assertSame("SELECT @found := id + 1 FROM visit WHERE id = 3");
        neighbour.assertSame("SELECT @found FROM visit");
        owner.assertSame("SELECT @found FROM visit");
    }

    @Test
    void aSettingGoesBackToItsDefault(Twin twin) {
        twin.assertAllSame(
                "SET time_zone = '+01:00', @label = 1", STATE, "SET time_zone = DEFAULT, @label = NULL", STATE);
    }

    @Test
    void aRefusedSetChangesNothing(Twin twin) {
        twin.assertSameError("SET @label = 'lost', time_zone = 'Nowhere/Land'", 1298);
        twin.assertSameError("SET sql_mode = 'NO_SUCH_MODE'", 1231);
        twin.assertSameError("SET no_such_setting = 1", 1193);
        twin.assertSame(STATE.replace("@label, ", ""));
    }

    @Test
    void aSettingMadeInATransactionReachesShardsThatHaveJoined(Twin twin) {
        twin.assertAllSame(
                "BEGIN", STATE + "WHERE id = 1", "SET time_zone = '+09:00', @label = 'late'", STATE, "ROLLBACK", STATE);
    }

    @Test
    void keepsNoMoreWarningsOfAllShardsThanTheSessionAllows(Twin twin) {
        twin.assertAllSame("SET max_error_count = 2", "SELECT id DIV 0 FROM visit", "SHOW WARNINGS");
    }

    @Test
    void warningsStayWithTheirClient(Twin owner, Twin neighbour) {
        owner.assertSame("SELECT id FROM visit WHERE id = 4 AND id + '1x'");
        neighbour.assertAllSame("SELECT id FROM visit WHERE id = 4", "SHOW WARNINGS");
        owner.assertSame("SHOW WARNINGS");
    }

    @Test
    void manyClientsShareTheConnectionsWithoutMixingUp() throws Exception {
        List<Callable<Object>> clients = new ArrayList<>();
        for (int client = 1; client <= 8; client++) {
            Twin twin = CLUSTER.twin("sessions");
            twin.assertSame("SET time_zone = '+0%d:00', @label = 'client %d'".formatted(client, client));
            clients.add(Executors.callable(() -> {
                for (int id = 1; id <= 20; id++) {
                    twin.assertAllSame(STATE + "WHERE id = " + id, STATE + "ORDER BY id");
                }
            }));
        }
        try (ExecutorService threads = Executors.newFixedThreadPool(clients.size())) {
            for (Future<Object> client : threads.invokeAll(clients)) {
                client.get();
            }
        }
    }

    @Test
    void aSetOfConstantsSeenBeforeNeedsNoShard(Twin first, Twin second) {
        first.assertAllSame("SET time_zone = '+03:00'", "BEGIN", STATE);

        // The transaction holds the only connection of each shard.
        second.assertSame("SET time_zone = '+03:00'");

        first.assertSame("COMMIT");
        second.assertSame(STATE);
    }
}
