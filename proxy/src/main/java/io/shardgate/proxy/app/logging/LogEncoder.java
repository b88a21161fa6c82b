package io.shardgate.proxy.app.logging;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.encoder.JsonEncoder;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import io.shardgate.proxy.config.LogSettings;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.regex.Pattern;

/** Writes a log event as text or as JSON. A reload may change the format while other threads log. */
final class LogEncoder extends JsonEncoder {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX").withZone(ZoneId.systemDefault());
    private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}&&[^\\n\\t]]");

    private volatile LogSettings.Format format = LogSettings.Format.TEXT;

    LogEncoder() {
        setWithFormattedMessage(true);
        setWithMessage(false);
        setWithArguments(false);
        setWithSequenceNumber(false);
        setWithNanoseconds(false);
        setWithContext(false);
        setWithMDC(false);
    }

    void setFormat(LogSettings.Format format) {
        this.format = format;
    }

    @Override
    public byte[] encode(ILoggingEvent event) {
        if (format == LogSettings.Format.JSON) {
            return super.encode(event);
        }
        String logger = event.getLoggerName().substring(event.getLoggerName().lastIndexOf('.') + 1);
        String text = TIME.format(event.getInstant()) + " " + event.getLevel() + " " + logger + " - "
                + event.getFormattedMessage() + "\n" + ThrowableProxyUtil.asString(event.getThrowableProxy());
        // Further lines are indented, so that a name which a client chose can't pass for an event of its own.
        return (CONTROLS.matcher(text.strip()).replaceAll(" ").replace("\n", "\n\t") + "\n").getBytes(UTF_8);
    }
}
