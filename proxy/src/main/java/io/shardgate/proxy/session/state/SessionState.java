package io.shardgate.proxy.session.state;

import io.shardgate.proxy.cluster.jdbc.ServerFacts;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.server.ClientInfo;
import io.shardgate.proxy.support.memory.HeapShare;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.planner.exchange.JoinSettings;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** One client's session. Its commands run one at a time, so it needs no lock. */
public final class SessionState {
    private LongPredicate occupiedSince = time -> false;

    /** MySQL's greatest wait_timeout. */
    public static final int LONGEST_WAIT_SECONDS = 31_536_000;
    /**
     * Forced on every shard connection. The proxy begins transactions itself, and may leave one shard's rows unread
     * while it reads another's. An XA branch can use temporary tables only if it stays attached to its connection.
     */
    private static final Map<String, String> FOR_THE_PROXY = Map.of(
            "autocommit", "1", "completion_type", "0", "net_write_timeout", "86400", "xa_detach_on_prepare", "0");

    /** MySQL's default for long_query_time. */
    private static final double LONG_QUERY_SECONDS = 10;

    private final Reservation variables = new Reservation(HeapShare.SESSIONS, "user variables");
    private final ClientInfo client;
    private final ServerFacts server;
    private JoinSettings configuredJoins;
    private @Nullable Shard targetShard;
    /** Volatile because the deadlock detector reads it. */
    private volatile boolean readsReplicas;

    private Settings settings = Settings.FRESH;
    private Dialect dialect = Dialect.DEFAULT;
    private MysqlCharset resultCharset = MysqlCharset.UTF8MB4;
    private boolean convertsLiterals;
    private long selectLimit;
    private long longQueryNanos;
    private @Nullable String keyspace;
    private Diagnostics diagnostics = Diagnostics.NONE;
    private final Map<SessionItem, String> held = new EnumMap<>(SessionItem.class);
    private final Map<TableName, TableSchema> temporaryTables = new HashMap<>();
    private long waitTimeout;
    private long lastInsertId;
    private long rowCount;
    private long foundRows;

    public SessionState(ClientInfo client, ServerFacts server, JoinSettings configuredJoins) {
        this.configuredJoins = configuredJoins;
        this.client = client;
        this.server = server;
        reset();
        MysqlCollation.byId(client.collationId()).ifPresent(collation -> setSettings(withNames(settings, collation)));
        if (client.has(Capability.IGNORE_SPACE)) {
            setSettings(settings.with(Settings.SQL_MODE, Settings.quote("IGNORE_SPACE," + server.sqlMode())));
        }
        if (client.has(Capability.INTERACTIVE)) {
            waitTimeout = server.interactiveTimeout();
        }
    }

    /** Restores the server's defaults but keeps the keyspace. As in MySQL, the handshake's character set is lost. */
    public void reset() {
        Settings initial =
                Settings.FRESH.withDefaults(server.defaults().values()).with(FOR_THE_PROXY);
        setSettings(withNames(initial, MysqlCollation.named(server.collation()).orElseThrow()));
        diagnostics = Diagnostics.NONE;
        held.clear();
        temporaryTables.clear();
        waitTimeout = server.waitTimeout();
        lastInsertId = 0;
        rowCount = 0;
        foundRows = 0;
    }

    private static Settings withNames(Settings settings, MysqlCollation collation) {
        return settings.withNames(collation.charset().mysqlName(), collation.name());
    }

    public ClientInfo client() {
        return client;
    }

    public Settings settings() {
        return settings;
    }

    /** Releases the memory reserved for user variables. */
    public void close() {
        variables.close();
    }

    /** Throws, and changes nothing, if there is no memory for the user variables. */
    public void setSettings(Settings changed) {
        variables.resize(changed.userVariableBytes());
        settings = changed;
        MysqlCharset charset = changed.clientCharset();
        dialect = Dialect.DEFAULT
                .withServerVersion(server.versionNumber())
                .withSqlMode(sqlMode())
                .withCharset(charset);
        resultCharset = changed.resultCollation()
                .map(MysqlCollation::charset)
                .filter(named -> named != MysqlCharset.BINARY)
                .orElse(MysqlCharset.UTF8MB4);
        convertsLiterals = changed.plain(Settings.CONNECTION_COLLATION)
                .flatMap(MysqlCollation::named)
                .filter(collation -> collation.charset() == charset)
                .isEmpty();
        long limit =
                changed.plain("sql_select_limit").map(Long::parseUnsignedLong).orElse(-1L);
        longQueryNanos = (long)
                (1e9 * changed.plain("long_query_time").map(Double::parseDouble).orElse(LONG_QUERY_SECONDS));
        selectLimit = limit < 0 ? Long.MAX_VALUE : limit;
    }

    public String sqlMode() {
        return settings.plain(Settings.SQL_MODE).orElse(server.sqlMode());
    }

    /** Whether sql_mode is strict, so that a value that doesn't fit its column fails the write. */
    public boolean isStrict() {
        return sqlMode().contains("STRICT_");
    }

    /** The isolation level as transaction_isolation spells it, such as {@code REPEATABLE-READ}. */
    public String isolation() {
        return settings.plain(Settings.ISOLATION).orElse(server.isolation());
    }

    public Dialect dialect() {
        return dialect;
    }

    public MysqlCharset resultCharset() {
        return resultCharset;
    }

    public boolean convertsLiterals() {
        return convertsLiterals;
    }

    public int maxSortLength() {
        return settings.plain("max_sort_length").map(Integer::parseInt).orElse(server.maxSortLength());
    }

    public long longQueryNanos() {
        return longQueryNanos;
    }

    /** The session's sql_select_limit, or {@code Long.MAX_VALUE} if there is none. */
    public long selectLimit() {
        return selectLimit;
    }

    public @Nullable String keyspace() {
        return keyspace;
    }

    public void setKeyspace(@Nullable String keyspace) {
        this.keyspace = keyspace;
    }

    /** The shard that the session targets after {@code USE `keyspace:shard`}, or null. */
    public @Nullable Shard targetShard() {
        return targetShard;
    }

    public boolean readsReplicas() {
        return readsReplicas;
    }

    public void setTarget(@Nullable Shard shard, boolean replicas) {
        targetShard = shard;
        readsReplicas = replicas;
    }

    /** Takes the join settings of a reloaded configuration. */
    public void configure(JoinSettings joins) {
        configuredJoins = joins;
    }

    public Diagnostics diagnostics() {
        return diagnostics;
    }

    /** Records how a statement ended; {@code rowCount} is -1 after rows or an error. */
    public void statementEnded(Diagnostics raised, long rowCount) {
        this.diagnostics = raised.count() == 0
                ? raised
                : settings.plain("max_error_count")
                        .map(Integer::parseInt)
                        .map(raised::keeping)
                        .orElse(raised);
        this.rowCount = rowCount;
    }

    public long lastInsertId() {
        return lastInsertId;
    }

    public void setLastInsertId(long lastInsertId) {
        this.lastInsertId = lastInsertId;
    }

    public long rowCount() {
        return rowCount;
    }

    public long foundRows() {
        return foundRows;
    }

    public void setFoundRows(long foundRows) {
        this.foundRows = foundRows;
    }

    /** Sets a variable that the proxy keeps itself and never sends to a shard. Null restores the default. */
    public void hold(SessionItem variable, @Nullable String value) {
        held.compute(variable, (ignored, old) -> value);
        if (variable == SessionItem.WAIT_TIMEOUT) {
            waitTimeout =
                    value == null ? server.waitTimeout() : Math.clamp(Long.parseLong(value), 1, LONGEST_WAIT_SECONDS);
        }
    }

    /** In seconds. */
    public long waitTimeout() {
        return waitTimeout;
    }

    /** The live map of the session's temporary tables, which CREATE and DROP TEMPORARY TABLE update. */
    public Map<TableName, TableSchema> temporaryTables() {
        return temporaryTables;
    }

    public boolean autocommit() {
        return !"0".equals(held.get(SessionItem.AUTOCOMMIT));
    }

    public boolean isSingleShardMode() {
        return "SINGLE".equals(held.get(SessionItem.TRANSACTION_MODE));
    }

    public boolean readOnly() {
        return "1".equals(held.get(SessionItem.TRANSACTION_READ_ONLY));
    }

    /** The configured join settings, overridden by any that the session has SET. */
    public JoinSettings joinSettings() {
        return new JoinSettings(
                held(SessionItem.AUTO_CONVERT_JOIN, "1"::equals, configuredJoins.autoConvertJoin()),
                held(SessionItem.MAPJOIN_SMALLTABLE_SIZE, Long::parseLong, configuredJoins.smallTableBytes()),
                held(SessionItem.MAPJOIN_TOTAL_SIZE, Long::parseLong, configuredJoins.totalBytes()),
                held(SessionItem.IGNORE_MAPJOIN_HINT, "1"::equals, configuredJoins.ignoreMapjoinHint()),
                held(SessionItem.SKEW_OPTION, JoinSettings.SkewOption::valueOf, configuredJoins.skew()),
                true);
    }

    private <T> T held(SessionItem variable, Function<String, T> parser, T byDefault) {
        return Optional.ofNullable(held.get(variable)).map(parser).orElse(byDefault);
    }

    /** An item's value as text; empty for NULL. */
    public Optional<String> valueOf(SessionItem item) {
        return Optional.ofNullable(
                switch (item) {
                    case DATABASE -> keyspace;
                    case USER -> client.user() + "@" + client.host();
                    case CURRENT_USER -> client.user() + "@%";
                    case CONNECTION_ID -> Integer.toString(client.connectionId());
                    case LAST_INSERT_ID -> Long.toUnsignedString(lastInsertId);
                    case ROW_COUNT -> Long.toString(rowCount);
                    case FOUND_ROWS -> Long.toString(foundRows);
                    case WARNING_COUNT -> Integer.toString(diagnostics.count());
                    case ERROR_COUNT -> Integer.toString(diagnostics.errors().size());
                    case AUTO_CONVERT_JOIN -> joinSettings().autoConvertJoin() ? "1" : "0";
                    case MAPJOIN_SMALLTABLE_SIZE -> Long.toString(joinSettings().smallTableBytes());
                    case MAPJOIN_TOTAL_SIZE -> Long.toString(joinSettings().totalBytes());
                    case IGNORE_MAPJOIN_HINT -> joinSettings().ignoreMapjoinHint() ? "1" : "0";
                    case SKEW_OPTION -> joinSettings().skew().name();
                    case AUTOCOMMIT -> autocommit() ? "1" : "0";
                    case TRANSACTION_READ_ONLY -> readOnly() ? "1" : "0";
                    case TRANSACTION_MODE -> held.getOrDefault(item, "MULTI");
                    case SQL_LOG_BIN -> held.getOrDefault(item, "1");
                    case GTID_MODE -> "OFF";
                    case WAIT_TIMEOUT -> Long.toString(waitTimeout);
                    case NET_WRITE_TIMEOUT -> held.getOrDefault(item, Integer.toString(server.netWriteTimeout()));
                });
    }

    /** See {@link Activity#isOccupiedSince}. */
    public boolean isOccupiedSince(long time) {
        return occupiedSince.test(time);
    }

    void observeThrough(LongPredicate activity) {
        occupiedSince = activity;
    }
}
