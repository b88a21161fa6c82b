package io.shardgate.integration.bed;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The check that follows every test sees each kind of leftover. */
class LeftoversTest {
    @RegisterExtension
    static final Cluster CLUSTER =
            Cluster.of(Keyspace.unsharded("leftovers").with("CREATE TABLE thing (id INT PRIMARY KEY)"));

    @Test
    void seesATransactionAndItsConnection(Twin twin) {
        twin.assertAllSame("BEGIN", "INSERT INTO thing VALUES (1)");

        assertThat(CLUSTER.leftovers())
                .anyMatch(found -> found.startsWith("a transaction of connection"))
                .anyMatch(found -> found.endsWith("borrowed connections"));
        twin.assertSame("ROLLBACK");
    }

    @Test
    void seesATemporaryTable(Twin twin) {
        twin.assertSame("CREATE TEMPORARY TABLE scratch (a INT, b INT)");

        assertThat(CLUSTER.leftovers()).contains("a temporary table of 2 columns");
        twin.assertSame("DROP TEMPORARY TABLE scratch");
    }

    @Test
    void seesABuffer() {
        ByteBuf buffer = ByteBufAllocator.DEFAULT.ioBuffer();

        assertThat(CLUSTER.leftovers()).contains("unreleased Netty buffers");
        buffer.release();
    }
}
