package io.shardgate.integration.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.sidecar.SidecarSchema;
import io.shardgate.proxy.cluster.sidecar.SidecarTable;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Works on the reference server, whose sidecar database no proxy uses. */
class SidecarMigrationTest {
    private static final String SIDECAR = "_shardgate";
    private static final SidecarTable FIRST = new SidecarTable("notes", "id INT PRIMARY KEY", List.of());

    /** Its migration would succeed a second time, and add a second index. */
    private static final SidecarTable SECOND =
            new SidecarTable("notes", "id INT PRIMARY KEY, INDEX (id)", List.of("ADD INDEX (id)"));

    private static final SidecarTable THIRD = new SidecarTable(
            "notes",
            "id INT PRIMARY KEY, note INT NOT NULL DEFAULT 7, INDEX (id)",
            List.of("ADD INDEX (id)", "ADD note INT NOT NULL DEFAULT 7"));

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.unsharded("sidecar_bystander"));

    private final Endpoint server = CLUSTER.reference();
    private Connection connection;

    @BeforeEach
    void createDatabase() throws SQLException {
        server.execute("", "DROP DATABASE IF EXISTS " + SIDECAR, "CREATE DATABASE " + SIDECAR);
        connection = server.connect("");
    }

    @AfterEach
    void dropDatabase() throws SQLException {
        connection.close();
        server.execute("", "DROP DATABASE " + SIDECAR, "DROP USER IF EXISTS creator");
    }

    @Test
    void releasedTablesMigrateToWhatANewDeploymentGets() throws IOException, SQLException {
        try (InputStream released = getClass().getResourceAsStream("sidecar-version-1.sql")) {
            server.execute(
                    SIDECAR, new String(released.readAllBytes(), UTF_8).strip().split(";"));
        }
        server.execute(SIDECAR, "INSERT INTO decisions VALUES ('kept', '')");
        SidecarSchema.migrate(connection);
        assertThat(server.column(SIDECAR, "SELECT CAST(id AS CHAR) FROM decisions"))
                .containsExactly("kept");
        for (SidecarTable table : SidecarSchema.tables()) {
            if (table.version(connection) > 0) {
                List<String> migrated = structure(table);
                server.execute("", "DROP TABLE " + table);
                table.migrate(connection);
                assertThat(migrated).as(table.name()).isNotEmpty().isEqualTo(structure(table));
            }
        }
    }

    @Test
    void creatingTakesNoRightToAlterAndACurrentTableNoWrite() throws SQLException {
        server.execute(
                "",
                "CREATE USER creator IDENTIFIED BY 'secret'",
                "GRANT SELECT, CREATE ON `\\_shardgate`.* TO creator");
        try (Connection limited = server.as("creator", "secret").connect("")) {
            SidecarSchema.migrate(limited);
            THIRD.migrate(limited);
            Jdbc.execute(limited, "SET SESSION TRANSACTION READ ONLY");
            SidecarSchema.migrate(limited);
            THIRD.migrate(limited);
            assertThat(THIRD.version(limited)).isEqualTo(3);
        }
        assertThat(server.column(SIDECAR, "SHOW TABLES")).contains("decisions", "kept_decisions", "row_arrivals");
    }

    @Test
    void aMissingTableHasNoRowsUntilAWriteCreatesIt() throws SQLException {
        assertThat(notes()).isEmpty();
        assertThat(THIRD.version(connection)).isZero();
        THIRD.write(connection, "INSERT INTO " + THIRD + " (id) VALUES (?)", List.of("1"));
        assertThat(notes()).containsExactly(7);
    }

    @Test
    void aMigrationThatWasCutShortGoesOnAndAnOlderProxyUndoesNothing() throws SQLException {
        FIRST.write(connection, "INSERT INTO " + FIRST + " VALUES (1)", List.of());
        SECOND.migrate(connection);
        THIRD.migrate(connection);
        SECOND.migrate(connection);
        assertThat(THIRD.version(connection)).isEqualTo(3);
        assertThat(notes()).containsExactly(7);
    }

    @Test
    void aFailedMigrationLeavesTheTableAndTheConnectionAsTheyWere() throws SQLException {
        FIRST.migrate(connection);
        SidecarTable broken = new SidecarTable("notes", "id INT PRIMARY KEY", List.of("DROP COLUMN missing"));
        assertThatThrownBy(() -> broken.migrate(connection)).hasMessageContaining("missing");
        assertThat(broken.version(connection)).isEqualTo(1);
        assertThat(Jdbc.firstColumn(connection, "SELECT @@lock_wait_timeout = @@global.lock_wait_timeout"))
                .containsExactly("1");
    }

    @Test
    void proxiesThatStartTogetherTakeEachStepOnce() throws Exception {
        migrateTogether(FIRST);
        migrateTogether(THIRD);
        List<String> migrated = structure(THIRD);
        server.execute("", "DROP TABLE " + THIRD);
        THIRD.migrate(connection);
        assertThat(migrated).isEqualTo(structure(THIRD));
    }

    @Test
    void aProxyThatWakesAfterReadingAnOldVersionCannotRepeatAStep() throws Exception {
        FIRST.migrate(connection);
        // Lets another proxy take all steps between this proxy's reading of the version and its ALTER.
        Connection frozen = (Connection) java.lang.reflect.Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (self, method, arguments) -> {
                    if (method.getName().equals("createStatement")) {
                        THIRD.migrate(connection);
                    }
                    return method.invoke(connection, arguments);
                });
        SECOND.migrate(frozen);
        assertThat(THIRD.version(connection)).isEqualTo(3);
        assertThat(structure(THIRD))
                .filteredOn(line -> line.startsWith("index"))
                .hasSize(2);
    }

    private void migrateTogether(SidecarTable table) throws Exception {
        Callable<Integer> proxy = () -> {
            try (Connection own = server.connect("")) {
                table.migrate(own);
                return table.version(own);
            }
        };
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Integer> version : threads.invokeAll(Collections.nCopies(4, proxy))) {
                assertThat(version.get()).isEqualTo(table.migrations().size() + 1);
            }
        }
    }

    private List<Integer> notes() throws SQLException {
        return THIRD.read(connection, "SELECT note FROM " + THIRD, List.of(), row -> row.getInt(1));
    }

    private List<String> structure(SidecarTable table) {
        String where = " WHERE TABLE_SCHEMA = '%s' AND TABLE_NAME = '%s' ORDER BY 1".formatted(SIDECAR, table.name());
        return Stream.of(
                        "ORDINAL_POSITION, COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, COLUMN_DEFAULT) FROM COLUMNS",
                        "'index', INDEX_NAME, SEQ_IN_INDEX, COLUMN_NAME, NON_UNIQUE) FROM STATISTICS",
                        "CONSTRAINT_NAME, CONSTRAINT_TYPE) FROM TABLE_CONSTRAINTS")
                .flatMap(part -> server.column("information_schema", "SELECT CONCAT_WS(' ', " + part + where).stream())
                .toList();
    }
}
