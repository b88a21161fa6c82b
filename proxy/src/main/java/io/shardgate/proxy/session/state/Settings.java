package io.shardgate.proxy.session.state;

import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.MysqlCollation;
import io.shardgate.routing.sql.splice.SqlTemplate;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The system and user variables that a connection has or should have. Each value is an ASCII SQL literal. A variable
 * that isn't listed has its default: the value captured when the session started, or else the server's.
 */
public final class Settings {
    public static final String CLIENT_CHARSET = "character_set_client";
    /** Stored as a collation id where possible, because column definitions report that collation. */
    public static final String RESULTS_CHARSET = "character_set_results";

    public static final String CONNECTION_COLLATION = "collation_connection";
    public static final String SQL_MODE = "sql_mode";
    public static final String TIMESTAMP = "timestamp";
    public static final String ISOLATION = "transaction_isolation";

    private static final String OPTIMIZER_SWITCH = "optimizer_switch";
    private static final String SELECT_LIMIT = "sql_select_limit";
    private static final String NO_LIMIT = Long.toUnsignedString(-1);

    /** {@code SET foreign_key_checks = DEFAULT} turns the check off in MySQL, and likewise for unique_checks. */
    private static final Set<String> OFF_BY_DEFAULT = Set.of("foreign_key_checks", "unique_checks");

    private static final String NULL_LIKE = "IF(TRUE, NULL, ";

    /** What a user variable reads as before it is first set. */
    public static final String NEVER_SET = nullLike("_binary x'' COLLATE `binary`");

    /** The settings of a connection that has just logged in. */
    public static final Settings FRESH = new Settings(Map.of(), Map.of()).withNames("utf8mb4", "utf8mb4_0900_ai_ci");

    /** MySQL reads these variables at execution, so changing them doesn't invalidate a prepared statement. */
    private static final Set<String> READ_AT_EXECUTION = Set.of(TIMESTAMP, RESULTS_CHARSET, ISOLATION);

    /** Matches a literal's value (a string's bytes, a number's digits and signs). Removing it leaves the type. */
    private static final Pattern CONTENT = Pattern.compile("x'\\p{XDigit}*+'|(?<![a-df-z_\\d])[-\\d]++");

    private static final int BYTES_PER_VARIABLE = 128;

    private final Map<String, String> values;
    private final Map<String, String> defaults;
    private final int hash;
    /** Computed at first use. The race is benign, because all threads compute equal values. */
    private @Nullable Settings atPrepare;

    private Settings(Map<String, String> values, Map<String, String> defaults) {
        this.values = Map.copyOf(values);
        this.defaults = defaults;
        this.hash = this.values.hashCode();
    }

    /** Sets the defaults that each connection is given in place of its own server's. Sessions share the map. */
    public Settings withDefaults(Map<String, String> sessionDefaults) {
        String limit = sessionDefaults.getOrDefault(SELECT_LIMIT, NO_LIMIT);
        return new Settings(values, sessionDefaults).with(SELECT_LIMIT, limit.equals(NO_LIMIT) ? "DEFAULT" : limit);
    }

    /** The value to substitute in {@code SET name = DEFAULT}; empty if the server should resolve DEFAULT. */
    public Optional<String> defaultOf(String name) {
        return OFF_BY_DEFAULT.contains(name)
                ? Optional.empty()
                : Optional.ofNullable(defaults.get(name)).map(Settings::inAscii);
    }

    /** The key of a user variable, {@code @name}. A system variable's key is its name. Keys are in lower case. */
    public static String userVariable(String name) {
        return "@" + name;
    }

    /** The value of a user variable that holds NULL. Such a variable still has a type, here that of the literal. */
    public static String nullLike(String literal) {
        return NULL_LIKE + literal + ")";
    }

    public static boolean isNull(String value) {
        return value.startsWith(NULL_LIKE);
    }

    public Settings withNames(String charset, String collation) {
        return with(Map.of(
                CLIENT_CHARSET,
                quote(charset),
                RESULTS_CHARSET,
                Integer.toString(MysqlCollation.named(collation).orElseThrow().id()),
                CONNECTION_COLLATION,
                quote(collation)));
    }

    /** Quotes without escaping, so the value may have only letters, digits and plain punctuation. */
    public static String quote(String plain) {
        return "'" + plain + "'";
    }

    public Settings with(String key, String value) {
        return with(Map.of(key, value));
    }

    public Settings with(Map<String, String> changes) {
        Map<String, String> changed = new HashMap<>(values);
        changed.putAll(changes);
        changed.entrySet().removeIf(entry -> entry.getValue().equals(unset(entry.getKey())));
        return changed.equals(values) ? this : new Settings(changed, defaults);
    }

    /** Avoids a MySQL 8.4 bug: with hashing, a correlated INTERSECT or EXCEPT sees rows from its earlier executions. */
    public Settings withoutHashedSetOperations() {
        String flags = plain(OPTIMIZER_SWITCH).orElse("default").replaceFirst(",?hash_set_operations=\\w+", "");
        return with(OPTIMIZER_SWITCH, quote(flags + ",hash_set_operations=off"));
    }

    public Optional<String> get(String key) {
        return Optional.ofNullable(values.get(key));
    }

    /** A system variable's value without its quotes. */
    public Optional<String> plain(String key) {
        return get(key).map(value -> value.replace("'", ""));
    }

    public MysqlCharset clientCharset() {
        return plain(CLIENT_CHARSET).flatMap(MysqlCharset::named).orElse(MysqlCharset.UTF8MB4);
    }

    /** The SET statement that turns these settings into the wanted ones, which must differ. */
    public String changeTo(Settings wanted) {
        return differences(wanted)
                .map(key -> assignment(reference(key), wanted.values.getOrDefault(key, wanted.restored(key))))
                .collect(Collectors.joining(", ", "SET ", ""));
    }

    /** Assigning NULL keeps a user variable's old collation, so a value with the wanted collation is assigned first. */
    private static String assignment(String variable, String value) {
        return isNull(value)
                ? "%s = %s, %1$s = NULL".formatted(variable, value.substring(NULL_LIKE.length(), value.length() - 1))
                : variable + " = " + inAscii(value);
    }

    /** Adds {@code _ascii}: on a UTF-16 connection, MySQL wouldn't recognize a bare sql_mode or time zone string. */
    private static String inAscii(String value) {
        return value.startsWith("'") ? "_ascii" + value : value;
    }

    /** The collation of results; empty if character_set_results is NULL or binary. */
    public Optional<MysqlCollation> resultCollation() {
        return get(RESULTS_CHARSET)
                .filter(value -> value.matches("\\d+"))
                .map(Integer::parseInt)
                .flatMap(MysqlCollation::byId);
    }

    /** Estimates the memory that user variables take, here and in the SET that sends them to a connection. */
    long userVariableBytes() {
        long bytes = 0;
        for (Map.Entry<String, String> entry : values.entrySet()) {
            if (isClientsVariable(entry.getKey())) {
                bytes += BYTES_PER_VARIABLE
                        + 3L * (entry.getKey().length() + entry.getValue().length());
            }
        }
        return bytes;
    }

    public boolean hasUserVariables() {
        return values.keySet().stream().anyMatch(Settings::isClientsVariable);
    }

    /** Whether these settings have a client's user variable that {@code other} lacks. Only a reset removes one. */
    public boolean definesMoreThan(Settings other) {
        return !equals(other)
                && values.keySet().stream().anyMatch(key -> isClientsVariable(key) && !other.values.containsKey(key));
    }

    /** Whether the key is a client's user variable, not a system variable or the proxy's own {@code @_shardgate..}. */
    public static boolean isClientsVariable(String key) {
        return key.startsWith("@") && !key.startsWith("@_shardgate");
    }

    /** The settings that MySQL fixes when it prepares a statement. Of user variables, only the types count. */
    public Settings atPrepare() {
        Settings known = atPrepare;
        if (known == null) {
            Map<String, String> kept = new HashMap<>(values);
            kept.keySet()
                    .removeIf(key -> key.startsWith("@") ? !isClientsVariable(key) : READ_AT_EXECUTION.contains(key));
            kept.replaceAll((key, value) ->
                    isClientsVariable(key) ? CONTENT.matcher(value).replaceAll("") : value);
            known = new Settings(kept, defaults);
            atPrepare = known;
        }
        return known;
    }

    /** The SQL that names a variable. */
    public static String reference(String key) {
        return key.startsWith("@") ? "@" + SqlTemplate.quote(key.substring(1)) : "@@session." + SqlTemplate.quote(key);
    }

    /** Sorted, so that SET assigns a character set before its collation, max_join_size before sql_big_selects. */
    private Stream<String> differences(Settings other) {
        boolean anew = !defaults.equals(other.defaults);
        return Stream.of(values, other.values, anew ? other.defaults : Map.<String, String>of())
                .flatMap(some -> some.keySet().stream())
                .filter(key -> anew || !Objects.equals(values.get(key), other.values.get(key)))
                .distinct()
                .sorted();
    }

    /** An unlisted variable's value. sql_select_limit ignores the server's default, which could cut internal reads. */
    private String restored(String key) {
        return key.equals(SELECT_LIMIT) ? NO_LIMIT : defaults.getOrDefault(key, unset(key));
    }

    private static String unset(String key) {
        return key.startsWith("@") ? "NULL" : "DEFAULT";
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Settings settings
                && hash == settings.hash
                && values.equals(settings.values)
                && defaults.equals(settings.defaults);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
