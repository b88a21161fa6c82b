package io.shardgate.proxy.app.logging;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;
import io.shardgate.proxy.config.LogSettings;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.LoggerFactory;

/** Sets Logback up, which finds this class as a service. Logback's XML configuration would slow the start. */
public final class Logging extends ContextAwareBase implements Configurator {
    /** Also serves the commands that read no configuration file. */
    private static final String LEVEL_PROPERTY = "org.slf4j.simpleLogger.defaultLogLevel";

    private static final LogEncoder ENCODER = new LogEncoder();

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        ConsoleAppender<ILoggingEvent> appender = new ConsoleAppender<>();
        appender.setContext(context);
        appender.setTarget("System.err");
        appender.setEncoder(ENCODER);
        appender.start();
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(appender);
        apply(LogSettings.DEFAULT, context);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    /** Replaces all earlier settings, for the whole JVM. */
    public static void apply(LogSettings settings) {
        apply(settings, (LoggerContext) LoggerFactory.getILoggerFactory());
    }

    private static void apply(LogSettings settings, LoggerContext context) {
        String root = settings.level() == null
                ? System.getProperty(LEVEL_PROPERTY)
                : settings.level().name();
        Map<Logger, Level> levels = new HashMap<>();
        levels.put(context.getLogger(Logger.ROOT_LOGGER_NAME), Level.toLevel(root, Level.INFO));
        // HikariCP warns of each broken connection, which the proxy reports in its own words.
        levels.put(context.getLogger("com.zaxxer.hikari"), Level.ERROR);
        settings.levels().forEach((name, level) -> levels.put(context.getLogger(name), Level.valueOf(level.name())));
        context.getLoggerList().forEach(logger -> logger.setLevel(levels.get(logger)));
        ENCODER.setFormat(settings.format());
    }
}
