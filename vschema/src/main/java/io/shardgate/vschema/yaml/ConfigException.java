package io.shardgate.vschema.yaml;

/** A mistake in a configuration file. The message reads {@code file:line: cause. Likely fix.} */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ConfigException(String location, String cause, String fix) {
        super(location + ": " + cause + ". " + fix);
    }
}
