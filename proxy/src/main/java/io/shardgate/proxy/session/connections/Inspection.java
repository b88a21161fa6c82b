package io.shardgate.proxy.session.connections;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.ServerError;
import io.shardgate.proxy.session.state.Settings;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.MysqlErrors;
import io.shardgate.routing.sql.splice.Literals;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the session state that stored code has changed on a connection. Works under any session settings. */
public final class Inspection {
    /** Variables left out of the comparison: MySQL changes them by itself, or the proxy tracks them separately. */
    private static final Set<String> UNTRACKED = Set.of(
            "autocommit",
            "error_count",
            "gtid_executed",
            "gtid_owned",
            "identity",
            "last_insert_id",
            "statement_id",
            Settings.TIMESTAMP,
            "warning_count");

    private static final String SETTINGS = """
            SELECT /*+ SET_VAR(sql_big_selects = ON) */ CAST(VARIABLE_NAME AS BINARY), CAST(VARIABLE_VALUE AS BINARY)
            FROM performance_schema.session_variables LIMIT 100000""";

    private static final String LOCAL_STATE = """
            SELECT /*+ SET_VAR(sql_big_selects = ON) */ _binary'variable', CAST(VARIABLE_NAME AS BINARY)
              FROM performance_schema.user_variables_by_thread WHERE THREAD_ID = PS_CURRENT_THREAD_ID()
            UNION ALL SELECT _binary'statement', NULL FROM performance_schema.prepared_statements_instances
              WHERE OWNER_THREAD_ID = PS_CURRENT_THREAD_ID() AND STATEMENT_NAME IS NOT NULL
            UNION ALL SELECT _binary'lock', NULL FROM performance_schema.metadata_locks
              WHERE OWNER_THREAD_ID = PS_CURRENT_THREAD_ID() AND OBJECT_TYPE = _ascii'USER LEVEL LOCK'
            LIMIT 100000000""";

    /** A user variable set as a test: if performance_schema doesn't list it, that list can't be trusted. */
    private static final String MARKER = "_shardgate_inspected";

    private static final Pattern VARIABLE =
            Pattern.compile("(?<![@\\w])@(?:([`'\"])(.{1,64}?)\\1|([\\w$.\\P{ASCII}]{1,64}))");

    private final ShardConnection connection;
    private final Map<String, String> settingsBefore;

    /**
     * State that exists only on this connection.
     *
     * @param variables the keys of its user variables, and perhaps of some that were never set
     * @param namedLocks whether it holds GET_LOCK() locks; also false if performance_schema can't tell
     */
    public record LocalState(Set<String> variables, boolean preparedStatements, boolean namedLocks) {}

    /** Records the session variables for later comparison, so it must be called before the statement runs. */
    public Inspection(ShardConnection connection, long lastInsertId) {
        this.connection = connection;
        connection.enqueue("SET @%s = 1, last_insert_id = %s".formatted(MARKER, Long.toUnsignedString(lastInsertId)));
        settingsBefore = settings();
    }

    public ShardConnection connection() {
        return connection;
    }

    /** Undoes the proxy's own changes for the statement, so that they aren't blamed on the stored code. */
    public void statementEnded(Settings sessionSettings) {
        connection.settle();
        connection.cleanUpAfterStatement();
        connection.use(sessionSettings).flush();
    }

    /** The session variables that the statement changed, with their new values as SHOW VARIABLES prints them. */
    public Map<String, String> changedSettings() {
        Map<String, String> changed = settings();
        String time = requireNonNull(changed.get(Settings.TIMESTAMP));
        changed.entrySet()
                .removeIf(entry -> UNTRACKED.contains(entry.getKey())
                        || entry.getValue().equals(settingsBefore.get(entry.getKey()))
                        || errorOf("DO " + Settings.reference(entry.getKey())) == MysqlErrors.NO_SESSION_VALUE);
        // Two statements read the same @@timestamp only if SET timestamp has frozen the clock.
        boolean stopped = Double.parseDouble(time) == Double.parseDouble(value("@@session.timestamp"));
        if (stopped
                ? !time.equals(settingsBefore.get(Settings.TIMESTAMP))
                : connection.settings().get(Settings.TIMESTAMP).isPresent()) {
            changed.put(Settings.TIMESTAMP, stopped ? time : "DEFAULT");
        }
        return changed;
    }

    /** Gives a session variable the value that it had before the statement. */
    public void restore(String name) {
        String value = settingsBefore.getOrDefault(name, "");
        connection.execute("SET %s = %s"
                .formatted(
                        Settings.reference(name),
                        value.matches("\\d+") ? value : Literals.hex(value.getBytes(UTF_8), "utf8mb4")));
    }

    public long lastInsertId() {
        return Long.parseUnsignedLong(value("LAST_INSERT_ID()"));
    }

    public LocalState localState() {
        Set<String> kinds = new HashSet<>();
        Set<String> variables = new HashSet<>();
        try {
            for (byte[] @Nullable [] row : connection.query(LOCAL_STATE)) {
                kinds.add(text(row[0]));
                variables.add(Settings.userVariable(text(row[1]).toLowerCase(Locale.ROOT)));
            }
        } catch (ServerError offOrDenied) {
            variables.clear();
        }
        if (!variables.contains(Settings.userVariable(MARKER))) {
            variables.addAll(variablesInPrograms());
        }
        variables.removeIf(key -> key.equals("@") || !Settings.isClientsVariable(key));
        return new LocalState(variables, kinds.contains("statement"), kinds.contains("lock"));
    }

    /** MySQL can't list a session's temporary tables, but refuses to set binlog_format while there are any. */
    public boolean mayHaveTemporaryTables() {
        int error = errorOf("SET SESSION binlog_format = @@session.binlog_format");
        return error != 0 && error != MysqlErrors.INSIDE_TRANSACTION;
    }

    /** Returns whether the connection held any GET_LOCK() locks. */
    public boolean releaseNamedLocks() {
        return !value("RELEASE_ALL_LOCKS()").equals("0");
    }

    private List<String> variablesInPrograms() {
        return ProgramTexts.mentioning(connection, "@")
                .orElseThrow(() -> ErrorCode.STORED_CODE_LEFT_STATE.error(
                        "user variables, perhaps, that only performance_schema could list"))
                .stream()
                .flatMap(body -> VARIABLE.matcher(body).results())
                .map(name -> name.group(2) != null ? name.group(2) : name.group(3))
                .map(name -> Settings.userVariable(name.toLowerCase(Locale.ROOT)))
                .toList();
    }

    private Map<String, String> settings() {
        Map<String, String> settings = new HashMap<>();
        connection.query(SETTINGS).forEach(row -> settings.put(text(row[0]), text(row[1])));
        return settings;
    }

    private String value(String expression) {
        return text(connection.query("SELECT CAST(" + expression + " AS BINARY) LIMIT 1")
                .getFirst()[0]);
    }

    /** The error number, or 0. Bypasses ShardConnection, which would count the error against the transaction. */
    private int errorOf(String sql) {
        try {
            connection.backend().execute(Request.text(sql));
            return 0;
        } catch (ServerError answer) {
            return answer.code();
        }
    }

    private static String text(byte @Nullable [] cell) {
        return cell == null ? "" : new String(cell, UTF_8);
    }
}
