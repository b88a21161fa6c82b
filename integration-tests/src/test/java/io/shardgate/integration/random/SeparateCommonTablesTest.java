package io.shardgate.integration.random;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Sql;
import org.junit.jupiter.api.Test;

class SeparateCommonTablesTest {
    @Test
    void repeatsTheDefinitionAndItsParameters() {
        Sql shared = Sql.prepared("WITH w1 AS (SELECT ?) /* main */ SELECT ? FROM w1 a JOIN w1 b", 1, 2);
        assertThat(SeparateCommonTables.apply(shared))
                .isEqualTo(Sql.prepared(
                        "WITH w1_0 AS (SELECT ?), w1_1 AS (SELECT ?) SELECT ? FROM w1_0 a JOIN w1_1 b", 1, 1, 2));
    }
}
