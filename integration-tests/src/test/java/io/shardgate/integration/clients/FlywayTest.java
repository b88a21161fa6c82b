package io.shardgate.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class FlywayTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("evolving", "person"));

    @Test
    void migratesOnceFromTwoPlacesAndCleans(@TempDir Path scripts) throws IOException {
        Files.writeString(scripts.resolve("V1__create.sql"), """
                CREATE TABLE person (id BIGINT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(20));
                INSERT INTO person (name) VALUES ('a'), ('b'), ('c'), ('d'), ('e'), ('f');
                """);
        Files.writeString(scripts.resolve("V2__extend.sql"), """
                ALTER TABLE person ADD shout VARCHAR(20), ADD KEY by_shout (shout);
                UPDATE person SET shout = UPPER(name);
                """);
        Files.writeString(scripts.resolve("R__view.sql"), "CREATE OR REPLACE VIEW shouts AS SELECT shout FROM person;");
        Flyway flyway = flyway(CLUSTER.proxy(), scripts);
        Flyway rival = flyway(CLUSTER.startProxy(CLUSTER.config()), scripts);

        CompletableFuture<Integer> byRival = CompletableFuture.supplyAsync(() -> rival.migrate().migrationsExecuted);
        int applied = flyway.migrate().migrationsExecuted + byRival.join();

        assertThat(applied).isEqualTo(3);
        flyway.validate();
        assertThat(flyway.info().current().getVersion()).hasToString("2");
        assertThat(CLUSTER.proxy().column("evolving", "SELECT * FROM shouts ORDER BY 1"))
                .containsExactly("A", "B", "C", "D", "E", "F");
        assertThat(CLUSTER.shardsWithRows("evolving", "SHOW TABLES LIKE 'flyway%'"))
                .containsExactly(CLUSTER.shards("evolving").getFirst().name());

        flyway.clean();
        assertThat(CLUSTER.shardsWithRows("evolving", "SHOW TABLES")).isEmpty();
    }

    private static Flyway flyway(Endpoint proxy, Path scripts) {
        return Flyway.configure()
                .dataSource(
                        "jdbc:mysql://" + proxy.address() + "/evolving?allowPublicKeyRetrieval=true",
                        proxy.user(),
                        proxy.password())
                .locations("filesystem:" + scripts)
                .cleanDisabled(false)
                .load();
    }
}
