package io.shardgate.proxy.state;

/** A line of SHOW WARNINGS. {@code message} has one character for each byte, in the client's character set. */
public record Warning(String level, int code, String message) {
    public static final String ERROR = "Error";
}
