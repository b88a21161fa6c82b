package io.shardgate.integration.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.cluster.schema.SchemaTracker;
import io.shardgate.proxy.config.Config;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SchemaPollTest {
    private static final List<String> CHANGES = List.of(
            "CREATE TABLE child (id INT PRIMARY KEY, a VARCHAR(9), b INT)",
            "ALTER TABLE child MODIFY b INT AFTER id",
            "ALTER TABLE child MODIFY a VARCHAR(9) COLLATE utf8mb4_bin",
            "ALTER TABLE child ALTER b SET DEFAULT 1",
            "ALTER TABLE child MODIFY id INT AUTO_INCREMENT",
            "CREATE INDEX k ON child (a, b)",
            "ALTER TABLE child DROP INDEX k, ADD UNIQUE k (a, b)",
            "ALTER TABLE child ADD CONSTRAINT f FOREIGN KEY (b) REFERENCES parent (id)",
            "ALTER TABLE child DROP FOREIGN KEY f",
            "CREATE TRIGGER t BEFORE INSERT ON child FOR EACH ROW SET NEW.b = 2",
            "CREATE VIEW v AS SELECT id FROM child",
            "ALTER VIEW v AS SELECT id FROM child WHERE b = 1",
            "CREATE FUNCTION one() RETURNS INT DETERMINISTIC RETURN 1");

    @RegisterExtension
    static final Cluster CLUSTER =
            Cluster.of(Keyspace.unsharded("polled").with("CREATE TABLE parent (id INT PRIMARY KEY)"));

    @Test
    void theNextPollSeesEachChangeOnTheShard() {
        try (ControlPlane control =
                ControlPlane.start(Config.load(CLUSTER.config().write()))) {
            SchemaTracker schema = control.schema();
            for (String change : CHANGES) {
                schema.poll("polled");
                var before = schema.current();
                CLUSTER.shards("polled").getFirst().execute(change);
                schema.poll("polled");
                assertThat(schema.current()).as(change).isNotSameAs(before);
            }
        }
    }
}
