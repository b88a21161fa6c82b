package io.shardgate.proxy.cluster.schema;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class StoredSqlTest {
    @Test
    void undoesTheEscapingAndEncodingOfAnExpression() {
        assertThat(StoredSql.expression("concat(`s`,_utf8mb4\\'Ã©\\\\\\'\\')")).isEqualTo("concat(`s`,_utf8mb4'é\\'')");
    }

    @Test
    void leavesAnAliasThatIsNamedLikeADatabase() {
        String view = "select `db`.`f`(`db`.`id`) AS `n` from (`db`.`t` `db` join `db`.`u`)";

        assertThat(StoredSql.renameDatabases(view, Map.of("db", "shop")))
                .isEqualTo("select `shop`.`f`(`db`.`id`) AS `n` from (`shop`.`t` `db` join `shop`.`u`)");
    }

    @Test
    void renamesOnlyTheDatabasesOfAView() {
        String view = "select `db`.`db`.`id` AS `db`,'`db`.`x`' AS `z` from `db`.`db`";

        assertThat(StoredSql.renameDatabases(view, Map.of("db", "shop")))
                .isEqualTo("select `shop`.`db`.`id` AS `db`,'`db`.`x`' AS `z` from `shop`.`db`");
    }
}
