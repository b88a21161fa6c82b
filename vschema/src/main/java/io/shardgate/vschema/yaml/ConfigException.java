package io.shardgate.vschema.yaml;

import java.util.regex.Pattern;

/** A mistake in a configuration file. The message reads {@code file:line: cause. Likely fix.} */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Z}&&[^ ]]");

    public ConfigException(String location, String cause, String fix) {
        super(location + ": " + visible(cause) + ". " + fix);
    }

    /** Shows invisible characters as code points. Otherwise a name that contains one would look correct. */
    private static String visible(String text) {
        return INVISIBLE
                .matcher(text)
                .replaceAll(found -> "<U+%04X>".formatted(found.group().codePointAt(0)));
    }
}
