package io.shardgate.proxy.app.admin;

import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Trusted markup. Any other value that is put into a template is HTML-escaped. */
record Html(String markup) {
    static final Html NONE = new Html("");

    /** Fills each {@code %s}. The template must be a constant. */
    @SuppressWarnings("AnnotateFormatMethod") // Templates are checked by the page's tests.
    static Html of(String template, Object... values) {
        return new Html(
                template.formatted(Arrays.stream(values).map(Html::markupOf).toArray()));
    }

    static Html join(Stream<Html> parts) {
        return new Html(parts.map(Html::markup).collect(Collectors.joining()));
    }

    private static String markupOf(Object value) {
        return value instanceof Html html
                ? html.markup()
                : value.toString()
                        .replace("&", "&amp;")
                        .replace("<", "&lt;")
                        .replace(">", "&gt;")
                        .replace("\"", "&quot;")
                        .replace("'", "&#39;");
    }
}
