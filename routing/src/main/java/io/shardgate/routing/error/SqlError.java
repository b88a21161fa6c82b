package io.shardgate.routing.error;

/** A failure that reaches the client as a MySQL error packet. */
public class SqlError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int code;
    private final String sqlState;

    public SqlError(int code, String sqlState, String message) {
        // These are answers rather than faults, so a stack trace would only cost time.
        super(message, null, true, false);
        this.code = code;
        this.sqlState = sqlState;
    }

    protected SqlError(SqlError original) {
        this(original.code, original.sqlState, original.getMessage());
    }

    public int code() {
        return code;
    }

    public String sqlState() {
        return sqlState;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
