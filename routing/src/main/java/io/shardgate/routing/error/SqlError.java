package io.shardgate.routing.error;

import org.jspecify.annotations.Nullable;

/** A failure that reaches the client as a MySQL error packet. */
public class SqlError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final @Nullable ErrorCode identity;
    private final int code;
    private final String sqlState;

    /** An error that MySQL has raised. */
    protected SqlError(int code, String sqlState, String message) {
        this(ErrorCode.ofMysql(code), code, sqlState, message);
    }

    protected SqlError(SqlError original) {
        this(original.identity, original.code, original.sqlState, original.getMessage());
    }

    SqlError(@Nullable ErrorCode identity, int code, String sqlState, String message) {
        // These are answers rather than faults, so a stack trace would only cost time.
        super(message, null, true, false);
        this.identity = identity;
        this.code = code;
        this.sqlState = sqlState;
    }

    public SqlError withMessage(String message) {
        return new SqlError(identity, code, sqlState, message);
    }

    public boolean is(ErrorCode other) {
        return identity == other;
    }

    public ErrorCode.Kind kind() {
        return identity == null ? ErrorCode.Kind.INPUT : identity.kind();
    }

    /** The number that the client sees. To tell the proxy's own errors apart, use {@link #is}. */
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
