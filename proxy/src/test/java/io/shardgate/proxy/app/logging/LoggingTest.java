package io.shardgate.proxy.app.logging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.proxy.config.LogSettings;
import io.shardgate.proxy.config.LogSettings.Format;
import io.shardgate.proxy.config.LogSettings.Level;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

class LoggingTest {
    private static final Logger LOG = LoggerFactory.getLogger("example.inner.Part");
    private static final String TIME = "\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}(Z|[+-]\\d\\d:\\d\\d)";
    private static final String FORGERY = "é\n2024-01-01T00:00:00.000Z ERROR Proxy - \"forged\"\r\u001b[2J";

    @AfterEach
    void restoreDefaults() {
        System.clearProperty("org.slf4j.simpleLogger.defaultLogLevel");
        Logging.apply(LogSettings.DEFAULT);
    }

    @Test
    void writesTextToStandardErrorFromInfoUp() {
        assertThat(linesOf(() -> {
                    LOG.debug("hidden");
                    LOG.info("Serving {}", "shop");
                }))
                .anyMatch(line -> line.matches(TIME + " INFO Part - Serving shop"))
                .noneMatch(line -> line.contains("hidden"));
    }

    @Test
    void aMessageOrExceptionCannotForgeALine() {
        assertThat(linesOf(() -> LOG.warn("Cannot read {}", FORGERY, new IllegalStateException(FORGERY))))
                .anyMatch(line -> line.endsWith("WARN Part - Cannot read é"))
                .anyMatch(line -> line.contains("at io.shardgate.proxy.app.logging.LoggingTest"))
                .filteredOn(line -> line.contains("forged"))
                .hasSize(2)
                .allMatch(line -> line.startsWith("\t") && line.endsWith("\"forged\"  [2J"));
    }

    @Test
    void jsonKeepsAnEventOnOneLine() {
        Logging.apply(new LogSettings(Format.JSON, null, Map.of()));
        assertThat(linesOf(() -> LOG.warn("Cannot read {}", FORGERY, new IllegalStateException(FORGERY))))
                .filteredOn(line -> line.contains("forged"))
                .singleElement()
                .asString()
                .matches("\\{\"timestamp\":\\d+,\\P{Cc}*}")
                .contains("\"level\":\"WARN\"", "\"loggerName\":\"example.inner.Part\"", "\"throwable\":{")
                .contains("\"formattedMessage\":\"Cannot read é\\n2024", "\\\"forged\\\"\\r");
    }

    @Test
    void theNearestLevelHoldsUntilItIsTakenOut() {
        Logger other = LoggerFactory.getLogger("example.Other");
        Logging.apply(new LogSettings(Format.TEXT, Level.ERROR, Map.of("example.inner", Level.DEBUG)));
        assertThat(LOG.isDebugEnabled()).isTrue();
        assertThat(other.isWarnEnabled()).isFalse();
        Logging.apply(LogSettings.DEFAULT);
        assertThat(LOG.isDebugEnabled()).isFalse();
        assertThat(other.isInfoEnabled()).isTrue();
    }

    @Test
    void theSystemPropertySetsTheLevelUnlessTheFileDoes() {
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "debug");
        Logging.apply(LogSettings.DEFAULT);
        assertThat(LOG.isDebugEnabled()).isTrue();
        assertThat(LoggerFactory.getLogger("com.zaxxer.hikari.pool.HikariPool").isWarnEnabled())
                .isFalse();
        Logging.apply(new LogSettings(Format.TEXT, Level.INFO, Map.of()));
        assertThat(LOG.isDebugEnabled()).isFalse();
    }

    /** May include what other tests' threads log meanwhile. */
    private static List<String> linesOf(Runnable logging) {
        PrintStream original = System.err;
        ByteArrayOutputStream captured = new ByteArrayOutputStream();
        System.setErr(new PrintStream(captured, true, UTF_8));
        try {
            logging.run();
        } finally {
            System.setErr(original);
        }
        return captured.toString(UTF_8).lines().toList();
    }
}
