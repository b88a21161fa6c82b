package io.shardgate.proxy.mysql.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.routing.error.ErrorCode;
import org.junit.jupiter.api.Test;

class RedactedTest {
    @Test
    void keepsKindsAndPlacesButNoValues() {
        Throwable failure = new IllegalStateException("private", ErrorCode.DUPLICATE_ENTRY.error("private", "key"));

        Redacted logged = new Redacted(failure);

        assertThat(logged).hasMessage("java.lang.IllegalStateException").cause().hasMessageEndingWith("SqlError 1062");
        assertThat(logged.getStackTrace()).isEqualTo(failure.getStackTrace());
    }
}
