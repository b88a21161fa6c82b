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
 * The system and user variables that a connection has or should have. A value is ASCII SQL that gives it back exactly.
 * What isn't listed has its default: the one that the session started with, or else the server's.
 */
public final class Settings {
    public static final String CLIENT_CHARSET = "character_set_client";
    /** Kept as a collation's number where it can be, as results name that collation. */
    public static final String RESULTS_CHARSET = "character_set_results";

    public static final String CONNECTION_COLLATION = "collation_connection";
    public static final String SQL_MODE = "sql_mode";
    public static final String TIMESTAMP = "timestamp";
    public static final String ISOLATION = "transaction_isolation";

    private static final String OPTIMIZER_SWITCH = "optimizer_switch";
    private static final String SELECT_LIMIT = "sql_select_limit";
    private static final String NO_LIMIT = Long.toUnsignedString(-1);

    /** MySQL turns these two checks off when they are set to DEFAULT. */
    private static final Set<String> OFF_BY_DEFAULT = Set.of("foreign_key_checks", "unique_checks");

    private static final String NULL_LIKE = "IF(TRUE, NULL, ";

    /** What a user variable reads as before it is first set. */
    public static final String NEVER_SET = nullLike("_binary x'' COLLATE `binary`");

    /** What a connection has just after logging in. */
    public static final Settings FRESH = new Settings(Map.of(), Map.of()).withNames("utf8mb4", "utf8mb4_0900_ai_ci");

    /** Changing these doesn't change what a prepared statement means. */
    private static final Set<String> READ_AT_EXECUTION = Set.of(TIMESTAMP, RESULTS_CHARSET, ISOLATION);

    /** What a literal says beyond its type: a string's bytes, or a number's digits and signs. */
    private static final Pattern CONTENT = Pattern.compile("x'\\p{XDigit}*+'|(?<![a-df-z_\\d])[-\\d]++");

    private static final int BYTES_PER_VARIABLE = 128;

    private final Map<String, String> values;
    private final Map<String, String> defaults;
    private final int hash;
    /** Computed at first use. Threads that race for it compute equal values. */
    private @Nullable Settings atPrepare;

    private Settings(Map<String, String> values, Map<String, String> defaults) {
        this.values = Map.copyOf(values);
        this.defaults = defaults;
        this.hash = this.values.hashCode();
    }

    /** With defaults that every connection is given, in place of its server's. Sessions share the one map. */
    public Settings withDefaults(Map<String, String> pinned) {
        String limit = pinned.getOrDefault(SELECT_LIMIT, NO_LIMIT);
        return new Settings(values, pinned).with(SELECT_LIMIT, limit.equals(NO_LIMIT) ? "DEFAULT" : limit);
    }

    /** What DEFAULT stands for in a client's SET, unless that is left to the server. */
    public Optional<String> defaultOf(String name) {
        return OFF_BY_DEFAULT.contains(name)
                ? Optional.empty()
                : Optional.ofNullable(defaults.get(name)).map(Settings::inAscii);
    }

    /** The key of a user variable; that of a system variable is its name. Both are in lower case. */
    public static String userVariable(String name) {
        return "@" + name;
    }

    /** The value of a user variable that holds NULL. It still has a type, which is that of the literal. */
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

    /** For a value made of letters, digits and plain punctuation. */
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

    /** With them, MySQL 8.4 lets a correlated INTERSECT or EXCEPT see the rows of its earlier runs. */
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

    /** The SET that turns these settings into the wanted ones, which must differ. */
    public String changeTo(Settings wanted) {
        return differences(wanted)
                .map(key -> assignment(reference(key), wanted.values.getOrDefault(key, wanted.restored(key))))
                .collect(Collectors.joining(", ", "SET ", ""));
    }

    /** A variable that is given NULL keeps its collation, so it first gets a value that has the right one. */
    private static String assignment(String variable, String value) {
        return isNull(value)
                ? "%s = %s, %1$s = NULL".formatted(variable, value.substring(NULL_LIKE.length(), value.length() - 1))
                : variable + " = " + inAscii(value);
    }

    /** A bare string takes the connection's character set, and in UTF-16 MySQL knows no mode or time zone. */
    private static String inAscii(String value) {
        return value.startsWith("'") ? "_ascii" + value : value;
    }

    /** Empty when results aren't converted. */
    public Optional<MysqlCollation> resultCollation() {
        return get(RESULTS_CHARSET)
                .filter(value -> value.matches("\\d+"))
                .map(Integer::parseInt)
                .flatMap(MysqlCollation::byId);
    }

    /** Roughly the memory that they take, here and in the SET that gives them to a connection. */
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

    /** Whether a client's user variable is here that the other settings lack. Only a reset makes MySQL forget one. */
    public boolean definesMoreThan(Settings other) {
        return !equals(other)
                && values.keySet().stream().anyMatch(key -> isClientsVariable(key) && !other.values.containsKey(key));
    }

    /** As opposed to a system variable, or a user variable of the proxy's own. */
    public static boolean isClientsVariable(String key) {
        return key.startsWith("@") && !key.startsWith("@_shardgate");
    }

    /** What a prepared statement keeps of the settings from when it was prepared: of user variables, their types. */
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

    /** Sorted, which puts a character set before its collation and max_join_size before sql_big_selects. */
    private Stream<String> differences(Settings other) {
        boolean anew = !defaults.equals(other.defaults);
        return Stream.of(values, other.values, anew ? other.defaults : Map.<String, String>of())
                .flatMap(some -> some.keySet().stream())
                .filter(key -> anew || !Objects.equals(values.get(key), other.values.get(key)))
                .distinct()
                .sorted();
    }

    /** The proxy's own reads must not be cut short, so a limit holds only where it is listed. */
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
