package io.shardgate.proxy.cluster.xa;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.routing.sql.splice.Literals;
import org.junit.jupiter.api.Test;

/** Proxies of different versions recover each other's branches, so these texts must never change. */
class BranchIdTest {
    private static final String GLOBAL = "0000000003e8-ffffffffffffffff-ffffffff-000000000000002a";
    private static final String QUALIFIER = "00000000000000ab-00000007";
    private static final BranchId BRANCH = new BranchId(new TransactionId(1000, -1, 0xFFFFFFFFL, 42), 0xAB, 7);

    @Test
    void keepsItsStoredFormat() {
        assertThat(BRANCH.sql())
                .isEqualTo(Literals.hex(GLOBAL.getBytes(US_ASCII)) + "," + Literals.hex(QUALIFIER.getBytes(US_ASCII))
                        + ",21319");
        assertThat(BranchId.parse(GLOBAL, QUALIFIER)).contains(BRANCH);
    }

    @Test
    void takesNoOtherTextForOurs() {
        assertThat(BranchId.parse("theirs", QUALIFIER)).isEmpty();
        assertThat(BranchId.parse(GLOBAL, QUALIFIER + "'")).isEmpty();
    }
}
