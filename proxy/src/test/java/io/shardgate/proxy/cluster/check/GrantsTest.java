package io.shardgate.proxy.cluster.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class GrantsTest {
    private static final List<String> WANTED = List.of("SELECT", "INSERT");

    @Test
    void addsGlobalAndWildcardGrantsButNotThoseOnOneTable() {
        Grants grants = new Grants(List.of(
                "GRANT SELECT ON *.* TO `app`@`%`",
                "GRANT ALL PRIVILEGES ON `shop\\_%`.* TO `app`@`%`", "GRANT INSERT ON `shopping`.`t` TO `app`@`%`"));

        assertThat(grants.missing("shop_0", WANTED)).isEmpty();
        assertThat(grants.missing("shopping", WANTED)).containsExactly("INSERT");
        assertThat(grants.missing(Grants.GLOBAL, WANTED)).containsExactly("INSERT");
    }

    @Test
    void subtractsPartialRevokes() {
        Grants grants = new Grants(
                List.of("GRANT SELECT, INSERT ON *.* TO `app`@`%`", "REVOKE INSERT ON `shop`.* FROM `app`@`%`"));

        assertThat(grants.missing("shop", WANTED)).containsExactly("INSERT");
        assertThat(grants.missing("other", WANTED)).isEmpty();
    }
}
