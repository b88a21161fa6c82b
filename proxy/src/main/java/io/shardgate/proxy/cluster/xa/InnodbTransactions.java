package io.shardgate.proxy.cluster.xa;

import io.shardgate.proxy.cluster.jdbc.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The contents of a server's INNODB_TRX.
 *
 * @param current false if the contents are stale. MySQL refreshes the table only after 100 ms without a reader.
 */
public record InnodbTransactions(List<Open> open, boolean current) {
    /** The connection id of a prepared branch that has outlived its connection. */
    public static final long DETACHED = 0;

    /** An open transaction. {@code changes} is its trx_rows_modified. */
    public record Open(
            String id,
            long connection,
            long changes,
            boolean waitsForLock,
            @Nullable String statement) {}

    /** Reads inside a transaction, so the contents are current exactly if they show this query itself. */
    public static InnodbTransactions read(Connection connection) throws SQLException {
        String mark = "SELECT /* %016x */".formatted(ThreadLocalRandom.current().nextLong());
        Jdbc.execute(connection, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
        try {
            List<Open> open = Jdbc.query(
                    connection,
                    mark + " trx_id, trx_mysql_thread_id, trx_rows_modified, trx_state = 'LOCK WAIT',"
                            + " LEFT(trx_query, %d) FROM information_schema.INNODB_TRX".formatted(mark.length()),
                    row -> new Open(
                            row.getString(1), row.getLong(2), row.getLong(3), row.getBoolean(4), row.getString(5)));
            return new InnodbTransactions(open, open.stream().anyMatch(other -> mark.equals(other.statement())));
        } finally {
            Jdbc.execute(connection, "ROLLBACK");
        }
    }

    public Optional<Open> of(long connection) {
        return open.stream().filter(other -> other.connection() == connection).findAny();
    }
}
