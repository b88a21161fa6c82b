package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.lexer.Keywords;
import io.shardgate.routing.sql.syntax.Expr;
import java.util.Set;

/** What planning must know about MySQL's built-in functions. */
public final class Functions {
    public static final Set<String> NAMED_LOCKS =
            Keywords.setOf("GET_LOCK RELEASE_LOCK RELEASE_ALL_LOCKS IS_FREE_LOCK IS_USED_LOCK");
    private static final Set<String> AGGREGATES = Keywords.setOf(
            "AVG BIT_AND BIT_OR BIT_XOR COUNT GROUP_CONCAT JSON_ARRAYAGG JSON_OBJECTAGG MAX MIN ST_COLLECT STD STDDEV"
                    + " STDDEV_POP STDDEV_SAMP SUM VAR_POP VAR_SAMP VARIANCE");
    private static final Set<String> VOLATILE =
            Keywords.setOf("RAND UUID UUID_SHORT RANDOM_BYTES SYSDATE SLEEP BENCHMARK LAST_INSERT_ID");
    private static final Set<String> CLOCK = Keywords.setOf(
            "NOW CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP CURDATE CURRENT_DATE CURTIME CURRENT_TIME UTC_DATE UTC_TIME"
                    + " UTC_TIMESTAMP");

    private Functions() {}

    /** A call of an aggregate function, other than as a window function. */
    public static boolean isAggregate(Expr expr) {
        return isOneOf(expr, AGGREGATES) && ((Expr.Call) expr).over() == null;
    }

    /** A call that may give another value, or have another effect, each time that it is evaluated. */
    public static boolean isVolatile(Expr expr) {
        return isOneOf(expr, VOLATILE);
    }

    /** A call whose value depends on its calls for earlier rows, such as RAND(seed). */
    public static boolean isSequential(Expr expr) {
        return is(expr, "UUID_SHORT")
                || (isOneOf(expr, Set.of("RAND", "LAST_INSERT_ID"))
                        && !expr.children().isEmpty());
    }

    /** A call that gives the time at which the statement began. */
    public static boolean readsClock(Expr expr) {
        return isOneOf(expr, CLOCK)
                || (is(expr, "UNIX_TIMESTAMP") && expr.children().isEmpty());
    }

    public static boolean is(Expr expr, String name) {
        return isOneOf(expr, Set.of(name));
    }

    public static boolean isOneOf(Expr expr, Set<String> names) {
        return expr instanceof Expr.Call call && call.keyspace() == null && names.contains(call.name());
    }
}
