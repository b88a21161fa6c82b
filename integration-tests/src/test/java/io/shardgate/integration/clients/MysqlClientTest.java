package io.shardgate.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.MysqlClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MysqlClientTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("terminal", "city"));

    @Test
    void printsForAScriptWhatItPrintsOnMysql() {
        String script = """
                use terminal
                CREATE TABLE city (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, area DECIMAL(6, 1));
                INSERT INTO city VALUES (1, 'Zürich', 87.9), (3, 'Århus', 91), (4, 'Évora', NULL), (5, 'Kraków', 326.8);
                SHOW TABLES;
                SELECT * FROM city ORDER BY name;
                BEGIN; UPDATE city SET area = area + 1; SELECT COUNT(*), SUM(area) FROM city; ROLLBACK;
                SELECT * FROM city WHERE id = 4\\G
                SELECT missing FROM city;
                SELECT CAST(name AS SIGNED) FROM city WHERE id = 3;
                DELETE FROM city WHERE area > 90;
                SELECT DATABASE(), name FROM city ORDER BY id DESC LIMIT 1;
                DROP TABLE city;
                """;
        String[] options = {"--table", "--column-names", "--force", "--show-warnings", "--unbuffered", "-vv"};

        String expected = MysqlClient.run(CLUSTER.reference(), script, options).text();

        assertThat(expected).contains("Évora", "ERROR 1054", "Warning (Code 1292)");
        assertThat(MysqlClient.run(CLUSTER.proxy(), script, options).text()).isEqualTo(expected);
    }

    @Test
    void showsItsStatus() {
        String status = MysqlClient.run(CLUSTER.proxy(), "status", "--database=terminal")
                .successText();

        assertThat(status)
                .containsPattern("Current database:\\s+terminal\n")
                .containsPattern("Server version:\\s+8\\.4")
                .doesNotContain("ERROR");
    }
}
