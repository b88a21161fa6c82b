package io.shardgate.integration.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.ErrPacket;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Greeting;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.ServerStatus;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The rules of the protocol that common drivers never put to the test. Each holds for MySQL and for the proxy. */
class ConformanceTest {
    private static final int LATIN1 = 8;
    private static final int UTF16 = 54;
    private static final byte[] EXECUTE_WITH_NULL =
            Parameter.encodeExecute(1, List.of(Parameter.of(FieldType.NULL, null)));

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("conformance")
            .with(
                    "CREATE TABLE note (id INT PRIMARY KEY)",
                    "CREATE PROCEDURE gives_rows() SELECT 1",
                    "CREATE PROCEDURE gives_three(OUT number INT) SET number = 3"));

    @Test
    void aClientWithoutMultipleResultsGetsNoneFromAProcedure() {
        onBoth(
                Capability.MULTI_RESULTS | Capability.PS_MULTI_RESULTS,
                client -> assertError(1312, client.ask(Command.QUERY, "CALL gives_rows()", 1)));
    }

    @Test
    void outParametersGoOnlyToAClientThatAsksForThem() {
        onBoth(Capability.PS_MULTI_RESULTS, client -> {
            client.ask(Command.STATEMENT_PREPARE, "CALL gives_three(?)", 2);
            assertThat(client.ask(EXECUTE_WITH_NULL, 1).getFirst())
                    .isEqualTo(OkPacket.of(ServerStatus.AUTOCOMMIT).encode());
        });
    }

    @Test
    void theEndOfTheColumnsAnnouncesOutParameters() {
        onBoth(Capability.DEPRECATE_EOF, client -> {
            client.ask(Command.STATEMENT_PREPARE, "CALL gives_three(?)", 3);
            List<byte[]> reply = client.ask(EXECUTE_WITH_NULL, 6);

            assertThat(new PayloadReader(reply.get(2)).skip(3).int2())
                    .isEqualTo(ServerStatus.AUTOCOMMIT | ServerStatus.MORE_RESULTS | ServerStatus.OUTPUT_PARAMETERS);
            assertThat(reply.get(3)).containsExactly(0, 0, 3, 0, 0, 0);
        });
    }

    @Test
    void aResetForgetsWhatTheHandshakeAskedFor() {
        String settings = "SELECT CONCAT_WS(' ', @@collation_connection, @@sql_mode)";
        for (Endpoint server : List.of(CLUSTER.reference(), CLUSTER.proxy())) {
            try (PacketClient client =
                    new PacketClient(server, "conformance", Capability.COMMON | Capability.IGNORE_SPACE, LATIN1)) {
                assertThat(new String(client.ask(Command.QUERY, settings, 4).get(2), ISO_8859_1))
                        .contains("latin1_swedish_ci", "IGNORE_SPACE");
                client.ask(Command.RESET_CONNECTION, "", 1);
                assertThat(new String(client.ask(Command.QUERY, settings, 4).get(2), ISO_8859_1))
                        .contains("utf8mb4_0900_ai_ci")
                        .doesNotContain("IGNORE_SPACE");
            }
        }
    }

    @Test
    void aLoginInUtf16IsRefusedForItsCharacterSet() {
        for (Endpoint server : List.of(CLUSTER.reference(), CLUSTER.proxy())) {
            try (PacketClient client = new PacketClient(server, "conformance", Capability.COMMON, UTF16)) {
                assertError(1231, List.of(client.loginAnswer()));
            }
        }
    }

    @Test
    void aCommandMustStartANewSequence() {
        onBoth(0, client -> assertError(1156, List.of(client.askOutOfOrder(new byte[] {Command.PING}))));
    }

    @Test
    void emptyArgumentsAreErrors() {
        onBoth(0, client -> {
            assertError(1046, client.ask(Command.INIT_DB, "", 1));
            assertError(1065, client.ask(Command.STATEMENT_PREPARE, "", 1));
        });
    }

    @Test
    void whatMysqlCannotPrepareIsRefused(Twin twin) {
        for (String sql : List.of(
                "USE conformance",
                "/* nothing */",
                "BEGIN",
                "SAVEPOINT here",
                "LOCK TABLES note READ",
                "SHOW WARNINGS",
                "CHECK TABLE note",
                "LOAD DATA LOCAL INFILE 'absent' INTO TABLE note",
                "ALTER VIEW notes AS SELECT 1",
                "DROP PROCEDURE gives_rows",
                "ALTER DATABASE conformance CHARSET latin1")) {
            twin.assertSameError("PREPARE refused FROM \"" + sql + "\"", 1295);
        }
        twin.assertAllSame("PREPARE fine FROM 'COMMIT'", "PREPARE fine FROM 'CHECKSUM TABLE note'");
    }

    private static void onBoth(int withoutCapabilities, Consumer<PacketClient> check) {
        for (Endpoint server : List.of(CLUSTER.reference(), CLUSTER.proxy())) {
            int capabilities = Capability.COMMON & ~withoutCapabilities;
            try (PacketClient client =
                    new PacketClient(server, "conformance", capabilities, Greeting.DEFAULT_COLLATION)) {
                check.accept(client);
            }
        }
    }

    private static void assertError(int number, List<byte[]> reply) {
        assertThat(ErrPacket.matches(reply.getFirst())).as("an error").isTrue();
        assertThat(ErrPacket.decode(reply.getFirst()).code()).isEqualTo(number);
    }
}
