package io.shardgate.routing.error;

/** The catalogue of errors that Shardgate raises itself. Where MySQL has the same error, number and text are its. */
public enum ErrorCode {
    // Connections
    ACCESS_DENIED(1045, "28000", "Access denied for user '%s'@'%s' (using password: %s)"),
    SHARD_UNAVAILABLE(1105, "HY000", "Shard %s is unavailable: %s"),

    // Bad input
    SYNTAX(1064, "42000", "You have an error in your SQL syntax: %s"),
    EMPTY_QUERY(1065, "42000", "Query was empty"),

    // Names
    NO_DATABASE_SELECTED(1046, "3D000", "No database selected"),
    UNKNOWN_DATABASE(1049, "42000", "Unknown database '%s'"),
    NO_SUCH_TABLE(1146, "42S02", "Table '%s.%s' doesn't exist"),

    // Sharding
    CONFLICTING_VINDEX_HINTS(1105, "HY000", "VT09020: can not use multiple vindex hints for table %s"),
    UNKNOWN_VINDEX(1105, "HY000", "VT09021: Vindex '%s' does not exist in table '%s'"),
    NO_KEYSPACE_ID(1105, "HY000", "VT09023: could not map %s to a keyspace id"),

    // Valid SQL that Shardgate can't answer exactly
    UNSUPPORTED(1235, "42000", "This version of Shardgate doesn't yet support '%s'"),

    // Our own bugs
    INTERNAL(1815, "HY000", "Internal error: %s");

    private final int number;
    private final String sqlState;
    private final String format;

    ErrorCode(int number, String sqlState, String format) {
        this.number = number;
        this.sqlState = sqlState;
        this.format = format;
    }

    public int number() {
        return number;
    }

    public SqlError error(Object... arguments) {
        return new SqlError(number, sqlState, format.formatted(arguments));
    }
}
