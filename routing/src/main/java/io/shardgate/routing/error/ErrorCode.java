package io.shardgate.routing.error;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The catalogue of errors that Shardgate raises itself. Where MySQL has the same error, number and text are its. */
public enum ErrorCode {
    // Connections
    ACCESS_DENIED(1045, "28000", "Access denied for user '%s'@'%s' (using password: %s)"),
    NO_BACKEND(Kind.UNAVAILABLE, 1105, "HY000", "No MySQL server can be used: %s"),
    SHARD_UNAVAILABLE(Kind.UNAVAILABLE, 1105, "HY000", "Shard %s is unavailable: %s"),
    TOO_MANY_CONNECTIONS(Kind.UNAVAILABLE, 1040, "08004", "Too many connections"),
    BAD_HANDSHAKE(1043, "08S01", "Bad handshake"),
    TLS_REQUIRED(3159, "HY000", "Connections using insecure transport are prohibited: this server requires TLS"),
    POOL_EXHAUSTED(Kind.UNAVAILABLE, 1105, "HY000", "No connection to shard %s came free in %d ms; its pool holds %d"),
    SERVER_FULL(
            Kind.UNAVAILABLE,
            1105,
            "HY000",
            "No connection to shard %s came free in %d ms; its server is near its limit of %d connections"),
    PROXY_FENCED(
            Kind.UNAVAILABLE,
            1213,
            "40001",
            "This proxy was fenced off its cluster, as it did not answer in time; try restarting transaction"),
    HOME_UNAVAILABLE(Kind.UNAVAILABLE, 1105, "HY000", "This needs the cluster's home, and %s is unavailable: %s"),
    CLUSTER_TIMEOUT(Kind.RETRYABLE, 1205, "HY000", "Timeout waiting for the cluster, as %s; try again"),
    FENCE_BLOCKED(Kind.UNAVAILABLE, 1105, "HY000", "The cluster can't go on with this, as %s"),
    UNKNOWN_COMMAND(1047, "08S01", "Unknown command"),
    PACKET_TOO_LARGE(1153, "08S01", "Got a packet bigger than 'max_allowed_packet' bytes"),
    PACKETS_OUT_OF_ORDER(1156, "08S01", "Got packets out of order"),
    CALL_NEEDS_MULTI_RESULTS(1312, "0A000", "CALL can return results, so it needs a client with CLIENT_MULTI_RESULTS"),
    MALFORMED_PACKET(1835, "HY000", "Malformed communication packet."),
    LOCAL_FILES_DISABLED(
            3948, "42000", "Loading local data is disabled; this must be enabled on both the client and server sides"),
    WRONG_ARGUMENTS(1210, "HY000", "Incorrect arguments to %s"),
    PARAMETER_IN_VIEW(1351, "HY000", "View's SELECT contains a variable or parameter"),
    NEGATIVE_ROW_COUNT(1690, "22003", "unsigned integer value is out of range in 'EXECUTE'"),
    UNKNOWN_STATEMENT(1243, "HY000", "Unknown prepared statement handler (%s) given to %s"),
    NO_OPEN_CURSOR(1421, "HY000", "The statement (%d) has no open cursor."),
    TOO_MANY_STATEMENTS(1461, "42000", "Can't create more than max_prepared_stmt_count statements (current value: %d)"),
    LONG_DATA_TOO_LARGE(
            1105,
            "HY000",
            "Parameter of prepared statement which is set through mysql_send_long_data() is longer than 'max_allowed_packet' bytes"),
    TOO_LARGE_FOR_HEAP(
            Kind.UNSUPPORTED,
            1041,
            "HY000",
            "Shardgate's heap is too small for %s: it allows %d MB for that. Ask for less at once, or raise -Xmx"),
    HEAP_IN_USE(
            Kind.UNAVAILABLE,
            1041,
            "HY000",
            "Shardgate has no memory left for %s: other work is using the %d MB that its heap allows. Try again, or raise -Xmx"),
    TOO_INTRICATE(
            Kind.UNSUPPORTED, 1436, "HY000", "Thread stack overrun: the statement is nested too deeply for Shardgate"),
    QUERIES_TOO_DEEP(1473, "HY000", "Too high level of nesting for select"),
    TOO_MANY_TABLES(1116, "HY000", "Too many tables; MySQL can only use %d tables in a join"),
    TOO_MANY_COLUMNS(1117, "HY000", "Too many columns; a select list can have %d"),
    SPOOL_FULL(
            Kind.UNSUPPORTED, 1114, "HY000", "The result is larger than the %d bytes that Shardgate may hold for it"),
    SPOOL_FAILED(Kind.UNAVAILABLE, 1026, "HY000", "Can't keep the result in a temporary file: %s"),

    // Sessions
    UNKNOWN_THREAD(1094, "HY000", "Unknown thread id: %s"),
    NOT_OWNER_OF_THREAD(1095, "HY000", "You are not owner of thread %s"),
    IDLE_TOO_LONG(
            4031,
            "HY000",
            "The client was disconnected by the server because of inactivity. See wait_timeout and interactive_timeout for configuring this behavior."),
    SESSION_STATE_LOST(
            Kind.UNAVAILABLE,
            1105,
            "08S01",
            "The session has ended, as its temporary tables or named locks were lost with its connection to shard %s"),
    NOT_PREPARABLE(1295, "HY000", "This command is not supported in the prepared statement protocol yet"),
    INVALID_CONDITION_NUMBER(1758, "35000", "Invalid condition number"),
    TABLE_LOCKED_FOR_READING(1099, "HY000", "Table '%s' was locked with a READ lock and can't be updated"),
    TABLE_NOT_LOCKED(1100, "HY000", "Table '%s' was not locked with LOCK TABLES"),
    TABLE_LOCK_TIMEOUT(Kind.RETRYABLE, 1205, "HY000", "Lock wait timeout exceeded; try restarting transaction"),
    UNKNOWN_TEMPORARY_TABLE(1051, "42S02", "Unknown table '%s'"),
    UNKNOWN_SYSTEM_TABLE(1109, "42S02", "Unknown table '%s' in information_schema"),
    DATABASE_EXISTS(1007, "HY000", "Can't create database '%s'; database exists"),
    KEYSPACES_ARE_CONFIGURED(
            Kind.UNSUPPORTED,
            1227,
            "42000",
            "Access denied; keyspaces come from Shardgate's config file, so it refuses %s"),
    GTIDS_IGNORED(1105, "HY000", "gtid_purged was not set: each shard has a binary log of its own"),

    // Bad input
    SYNTAX(1064, "42000", "You have an error in your SQL syntax: %s"),
    MIXED_COLLATIONS(
            1267,
            "HY000",
            "Illegal mix of collations (%s,COERCIBLE) and (%s,COERCIBLE): a view's text meets the session's"),
    UPDATE_TABLE_USED(1093, "HY000", "You can't specify target table '%s' for update in FROM clause"),
    CANT_REOPEN_TABLE(1137, "HY000", "Can't reopen table: '%s'"),
    EMPTY_QUERY(1065, "42000", "Query was empty"),
    DERIVED_TABLE_WITHOUT_ALIAS(1248, "42000", "Every derived table must have its own alias"),

    WRONG_VALUE_FOR_VARIABLE(1231, "42000", "Variable '%s' can't be set to the value of '%s'"),
    READ_ONLY_VARIABLE(1238, "HY000", "Variable '%s' is a read only variable"),
    NEEDS_PREPARING(
            1615, "HY000", "Prepared statement needs to be re-prepared: sql_mode or the character set has changed"),
    SELF_REFERRING_VIEW(1462, "HY000", "Views or common tables are nested more than %d deep"),

    // Transactions
    TRANSACTION_IN_PROGRESS(
            1568, "25001", "Transaction characteristics can't be changed while a transaction is in progress"),
    NO_SUCH_SAVEPOINT(1305, "42000", "SAVEPOINT %s does not exist"),
    DEADLOCK(Kind.RETRYABLE, 1213, "40001", "Deadlock found when trying to get lock; try restarting transaction"),
    QUERY_INTERRUPTED(1317, "70100", "Query execution was interrupted"),
    SNAPSHOT_MOVED(
            Kind.RETRYABLE,
            1213,
            "40001",
            "Shards %s can no longer be read as of this transaction's snapshot; try restarting transaction"),
    ROWS_KEEP_MOVING(
            Kind.RETRYABLE,
            1205,
            "HY000",
            "The statement was undone, as other transactions kept moving rows of %s between the shards that it searched. Try again, or use REPEATABLE READ"),
    TABLES_KEEP_CHANGING(
            Kind.RETRYABLE,
            1205,
            "HY000",
            "Shards %s kept changing while this READ COMMITTED transaction, which holds locks there, read them; try again, or use REPEATABLE READ"),
    TALLIES_DIFFER(
            Kind.UNAVAILABLE,
            1105,
            "HY000",
            "Shards %s and %s can't be read together: one has lost commits that the other has. Mend the rows, and run 'shardgate adopt'"),
    NOT_A_MEMBER(
            Kind.UNAVAILABLE,
            1105,
            "HY000",
            "This proxy can't work across shards until it has reached the home and joined its cluster"),
    NO_SINGLE_MOMENT(
            Kind.RETRYABLE,
            1213,
            "40001",
            "The other proxies didn't hold their commits while the snapshots opened; try restarting transaction"),
    NO_CONSISTENT_SNAPSHOT(
            Kind.UNAVAILABLE,
            1105,
            "HY000",
            "Shards %s can't be read together while one is unavailable or a commit on them is unfinished; see SHOW UNRESOLVED TRANSACTIONS"),
    SECOND_SHARD_REFUSED(
            1317,
            "70100",
            "multi-db transaction attempted: %s and %s, while transaction_mode is 'single'. The transaction was rolled back"),
    TRANSACTION_ROLLED_BACK(Kind.UNAVAILABLE, 1105, "HY000", "%s. The transaction was rolled back"),
    COMMIT_OUTCOME_UNKNOWN(
            Kind.UNAVAILABLE,
            1180,
            "08007",
            "The outcome of COMMIT is unknown: the transaction will take effect on all its shards or on none, as shard %s decides. %s"),
    SNAPSHOT_IGNORED(
            138,
            "HY000",
            "InnoDB: WITH CONSISTENT SNAPSHOT was ignored because this phrase can only be used with REPEATABLE READ isolation level."),
    CREATION_NOT_UNDONE(1751, "HY000", "The creation of some temporary tables could not be rolled back."),
    DROP_NOT_UNDONE(
            1752, "HY000", "Some temporary tables were dropped, but these operations could not be rolled back."),
    READ_ONLY_TRANSACTION(1792, "25006", "Cannot execute statement in a READ ONLY transaction."),

    // Names
    NO_SUCH_FUNCTION(1305, "42000", "FUNCTION %s.%s does not exist"),
    NO_DATABASE_SELECTED(1046, "3D000", "No database selected"),
    UNKNOWN_DATABASE(1049, "42000", "Unknown database '%s'"),
    NO_SUCH_TABLE(1146, "42S02", "Table '%s.%s' doesn't exist"),

    AMBIGUOUS_TABLE(1105, "HY000", "ambiguous table reference: %s is in keyspaces %s; name one or select it with USE"),
    DISABLED_TABLE(1105, "HY000", "table %s has been disabled"),

    // Sharding
    MISSING_VINDEX_COLUMN(1105, "HY000", "Vindex '%s' needs column '%s', which table '%s' doesn't have"),
    VEXPLAIN_WOULD_WRITE(
            1105,
            "HY000",
            "VT09008: VEXPLAIN %s runs the statement; allow that with VEXPLAIN /*vt+ EXECUTE_DML_QUERIES */ %<s"),
    PARTIAL_DDL(1105, "HY000", "The change was made on %s, but failed on %s. Run the statement again to finish it"),
    UNFINISHED_DDL(
            1105,
            "HY000",
            "An earlier change has not reached every shard, and this statement failed on %s. Finish that change first"),
    DEFINITION_REFUSED(Kind.UNSUPPORTED, 1235, "42000", "Shardgate refuses this definition of %s: %s"),
    NOT_A_SEQUENCE(1105, "HY000", "NEXT VALUES needs a table of type sequence, which %s is not"),
    SHARDS_DISAGREE(
            Kind.UNAVAILABLE,
            1105,
            "HY000",
            "Shards %s and %s define the result's columns differently; `shardgate check` lists the differences"),
    EXCHANGE_TOO_LARGE(
            Kind.UNSUPPORTED,
            1105,
            "HY000",
            "The statement moves more than %d bytes between shards; narrow it, or raise exchange.max_size"),
    SCHEMA_CHANGED(Kind.RETRYABLE, 1412, "HY000", "Table definition has changed, please retry transaction"),
    CONFLICTING_VINDEX_HINTS(1105, "HY000", "VT09020: can not use multiple vindex hints for table %s"),
    UNKNOWN_VINDEX(1105, "HY000", "VT09021: Vindex '%s' does not exist in table '%s'"),
    VINDEX_MISMATCH(1105, "HY000", "values for column %s does not map to keyspace ids: vindex '%s' leads elsewhere"),
    LOOKUP_CANNOT_STORE(1105, "HY000", "Lookup table %s of vindex '%s' cannot hold this value exactly"),
    LOOKUP_SCAN(1105, "HY000", "Cannot go through lookup vindex %s: %s"),
    SEQUENCE_NOT_SET_UP(1105, "HY000", "Sequence %s needs a row with id 0, a next_id and a cache of at least 1"),
    DUPLICATE_ENTRY(1062, "23000", "Duplicate entry '%s' for key '%s'"),
    OUT_OF_RANGE(1264, "22003", "Out of range value for column '%s' at row %d"),
    IDS_EXHAUSTED(1467, "HY000", "Failed to read auto-increment value from storage engine"),
    NEEDS_LOCAL_INFILE(3948, "42000", "LOAD DATA LOCAL with %s needs local_infile=ON at the shards"),
    UNPLACEABLE_ROW(1105, "HY000", "VT09023: %s"),
    COPIES_DISAGREE(
            Kind.UNAVAILABLE,
            1105,
            "HY000",
            "Undone, as it changes a different number of rows in the reference copies on %s and %s"),
    NO_KEYSPACE_ID(1105, "HY000", "VT09023: could not map %s to a keyspace id"),

    // Valid SQL that Shardgate can't answer exactly
    UNSUPPORTED(Kind.UNSUPPORTED, 1235, "42000", "This version of Shardgate doesn't yet support '%s'"),

    STORED_CODE_LEFT_STATE(
            Kind.UNSUPPORTED,
            1235,
            "42000",
            "The statement has run, but its stored program left %s, which Shardgate can't keep for the session"),
    SERVER_ADMINISTRATION(
            Kind.UNSUPPORTED,
            1227,
            "42000",
            "Access denied; %s acts on a whole MySQL server, so do it on the shards themselves"),
    SERVER_FILES(
            Kind.UNSUPPORTED,
            1290,
            "HY000",
            "Shardgate gives no access to the files of its MySQL servers, so it refuses %s"),

    // Access, targets and directives
    KEYSPACE_DENIED(1044, "42000", "Access denied for user '%s'@'%%' to database '%s'"),
    NEEDS_PRIVILEGE(
            1227, "42000", "Access denied; setting %s takes a privilege that Shardgate doesn't lend to user '%s'"),
    READ_ONLY_USER(1142, "42000", "Access denied; user '%s' is read-only, which rules out %s"),
    USER_REMOVED(1045, "28000", "Access denied; user '%s' is no longer configured"),
    READ_ONLY_TARGET(1290, "HY000", "The session reads replicas, which rules out %s; switch with USE `@primary`"),
    BAD_TARGET(1049, "42000", "Can't use '%s': %s"),
    NOT_ON_ONE_SHARD(1105, "HY000", "The session targets shard %s, which rules out %s"),
    NO_REPLICA(Kind.UNAVAILABLE, 1105, "HY000", "Shard %s has no healthy replica: %s"),
    QUERY_TIMEOUT(
            3024,
            "HY000",
            "Query execution was interrupted, maximum statement execution time exceeded: QUERY_TIMEOUT_MS=%d"),
    SCATTER_REFUSED(
            1105,
            "HY000",
            "plan includes scatter, which is disallowed by no_scatter: no vindex narrows %s. Add a condition on one, or /*vt+ ALLOW_SCATTER */"),

    // Placement
    ROWS_STRANDED(1105, "HY000", "This configuration could strand rows of keyspace %s: %s"),
    PLACED_OTHERWISE(
            Kind.RETRYABLE,
            1412,
            "HY000",
            "Table %s has been placed anew since this transaction began; try restarting transaction"),
    TOPOLOGY_UNCHANGED(Kind.UNAVAILABLE, 1105, "HY000", "The topology can't be changed now: %s"),
    ROWS_MISPLACED(
            Kind.UNAVAILABLE,
            1105,
            "HY000",
            "A vindex column of %s has changed its type, which leaves %d rows misplaced on shard %s. Change it back, or move them"),
    SHARD_NOT_RECOGNIZED(
            1105,
            "HY000",
            "This configuration could strand rows of keyspace %s: %s is not known to be shard %s, as %s. Correct the configuration, or, if you have moved or restored the shard, run `shardgate adopt --config FILE`"),
    COPY_OF_CLUSTER(
            1105,
            "HY000",
            "The file's servers are copies or replicas of a cluster whose primaries still take writes, with its home at %s. To promote them, make those primaries read-only first. To serve them as a separate cluster, run `shardgate adopt --config FILE`"),
    ADOPTION_REFUSED(1105, "HY000", "Nothing was adopted: %s"),
    SERVER_UNFIT(Kind.UNAVAILABLE, 1105, "HY000", "A server lacks what Shardgate needs. %s"),
    BROKEN_BY_TRIGGER(
            Kind.UNAVAILABLE,
            1105,
            "HY000",
            "Table %s has gained a trigger that the proxy can't follow, and %s. Drop the trigger, and mend the rows under a shard target"),
    NEW_SERVER_UNUSABLE(Kind.UNAVAILABLE, 1105, "HY000", "Can't use %s: %s"),

    INTERNAL(Kind.BUG, 1815, "HY000", "Internal error: %s");

    /** What a client can do about an error. */
    public enum Kind {
        /** Correct the request: MySQL would reject it too, or the configuration forbids it. The default. */
        INPUT,
        /** Rephrase the statement, which is valid but beyond Shardgate or its limits. */
        UNSUPPORTED,
        /** Wait for a server, a resource or a repair. */
        UNAVAILABLE,
        /** Try again at once: the work lost a race with other work. */
        RETRYABLE,
        BUG
    }

    private final Kind kind;
    private final int number;
    private final String sqlState;
    private final String format;

    ErrorCode(int number, String sqlState, String format) {
        this(Kind.INPUT, number, sqlState, format);
    }

    ErrorCode(Kind kind, int number, String sqlState, String format) {
        this.kind = kind;
        this.number = number;
        this.sqlState = sqlState;
        this.format = format;
    }

    /** The entry for a shard's error, if the proxy treats that error like its own. Many entries share a number. */
    static @Nullable ErrorCode ofMysql(int number) {
        return Stream.of(
                        DEADLOCK,
                        TABLE_LOCK_TIMEOUT,
                        QUERY_INTERRUPTED,
                        DUPLICATE_ENTRY,
                        NO_SUCH_TABLE,
                        PACKET_TOO_LARGE)
                .filter(code -> code.number == number)
                .findFirst()
                .orElse(null);
    }

    Kind kind() {
        return kind;
    }

    public int number() {
        return number;
    }

    public SqlError error(Object... arguments) {
        return new SqlError(this, number, sqlState, format.formatted(arguments));
    }
}
