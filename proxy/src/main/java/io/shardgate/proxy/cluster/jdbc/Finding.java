package io.shardgate.proxy.cluster.jdbc;

import java.util.List;

/** One line of a check's report. */
public record Finding(Severity severity, String message) {
    public enum Severity {
        OK,
        WARNING,
        /** Statements will fail or be answered wrongly. */
        ERROR
    }

    public static List<String> errorsIn(List<Finding> findings) {
        return findings.stream().filter(Finding::isError).map(Finding::message).toList();
    }

    public boolean isError() {
        return severity == Severity.ERROR;
    }

    public static Finding ok(String message) {
        return new Finding(Severity.OK, message);
    }

    public static Finding warning(String message) {
        return new Finding(Severity.WARNING, message);
    }

    public static Finding error(String message) {
        return new Finding(Severity.ERROR, message);
    }
}
