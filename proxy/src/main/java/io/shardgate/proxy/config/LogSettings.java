package io.shardgate.proxy.config;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code levels} are by logger name, and outrank {@code level}, which is null if the file gives none. */
public record LogSettings(Format format, @Nullable Level level, Map<String, Level> levels) {
    public static final LogSettings DEFAULT = new LogSettings(Format.TEXT, null, Map.of());

    public enum Format {
        TEXT,
        JSON
    }

    public enum Level {
        OFF,
        ERROR,
        WARN,
        INFO,
        DEBUG,
        TRACE
    }
}
