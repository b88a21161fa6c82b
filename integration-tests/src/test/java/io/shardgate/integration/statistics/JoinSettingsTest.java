package io.shardgate.integration.statistics;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Twin;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JoinSettingsTest {
    private static final String ALL =
            "SELECT @@auto_convert_join, @@mapjoin_smalltable_size, @@mapjoin_total_size, @@ignore_mapjoin_hint, @@skew_option";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("tuned", "t")
                    .with("CREATE TABLE t (id INT PRIMARY KEY, n INT)", Inserts.numbered("t", 9, id -> "0")))
            .set("exchange.skew_option", "lazy")
            .set("exchange.mapjoin_total_size", "1MB");

    @Test
    void aSessionOverridesTheConfiguration(Twin twin) {
        assertThat(twin.ask(ALL).rows()).containsExactly(List.of("1", "25000000", "1048576", "0", "'LAZY'"));
        twin.ask("SET auto_convert_join = off, mapjoin_smalltable_size = 5, ignore_mapjoin_hint = 1, skew_option = off")
                .ok();
        assertThat(twin.ask(ALL).rows()).containsExactly(List.of("0", "5", "1048576", "1", "'OFF'"));
        twin.ask("SET auto_convert_join = DEFAULT, skew_option = DEFAULT").ok();
        assertThat(twin.ask(ALL).rows()).containsExactly(List.of("1", "5", "1048576", "1", "'LAZY'"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"skew_option = 'eager'", "mapjoin_total_size = -1", "auto_convert_join = 2"})
    void refusesABadValue(String assignment, Twin twin) {
        assertThat(twin.ask("SET " + assignment).failure().number()).isEqualTo(1231);
    }

    @Test
    void shardsGetOnlyMysqlsOwnHints(Twin twin) {
        for (String rest : List.of("n FROM t WHERE id = 1", "n FROM t ORDER BY id LIMIT 2", "COUNT(*) FROM t")) {
            assertThat(twin.shardQueries("SELECT /*+ MAPJOIN(t) NO_ICP(t) */ " + rest))
                    .isNotEmpty()
                    .allSatisfy(query -> assertThat(query.toString()).contains("/*+ NO_ICP(t) */"));
        }
    }
}
