package io.shardgate.proxy.app.admin;

import java.time.Duration;
import java.util.Locale;

/** Formats numbers for the status page. */
final class Figures {
    private static final String UNKNOWN = "–";

    private Figures() {}

    static String count(double number) {
        return Double.isNaN(number)
                ? UNKNOWN
                : String.format(Locale.ROOT, number < 10 && number % 1 != 0 ? "%.1f" : "%,.0f", number);
    }

    static String time(double nanos) {
        if (!Double.isFinite(nanos)) {
            return UNKNOWN;
        }
        double millis = nanos / 1e6;
        return millis >= 1000
                ? String.format(Locale.ROOT, "%,.1f s", millis / 1000)
                : String.format(Locale.ROOT, millis < 1 ? "%.2f ms" : millis < 10 ? "%.1f ms" : "%.0f ms", millis);
    }

    static String percent(double share) {
        return Double.isNaN(share) ? UNKNOWN : String.format(Locale.ROOT, "%.0f%%", 100 * share);
    }

    /** A number for a CSS or SVG attribute. */
    static String plain(double number) {
        return String.format(Locale.ROOT, "%.2f", Double.isFinite(number) ? number : 0);
    }

    static String span(Duration time) {
        if (time.toDays() > 0) {
            return time.toDays() + " d " + time.toHoursPart() + " h";
        }
        return time.toHours() > 0
                ? time.toHours() + " h " + time.toMinutesPart() + " min"
                : time.toMinutes() + " min " + time.toSecondsPart() + " s";
    }
}
