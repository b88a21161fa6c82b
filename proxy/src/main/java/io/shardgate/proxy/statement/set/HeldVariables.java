package io.shardgate.proxy.statement.set;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.proxy.transaction.TransactionManager;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.planner.statement.SetVariables;
import io.shardgate.routing.planner.statement.TransactionStatement;
import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.key.Value;
import java.math.BigInteger;
import java.util.Locale;

/** Assigns the variables that the proxy implements itself, such as autocommit, and never sets on a shard. */
final class HeldVariables {
    private static final String ISOLATION_LEVELS = "READ-UNCOMMITTED|READ-COMMITTED|REPEATABLE-READ|SERIALIZABLE";

    private HeldVariables() {}

    static boolean holds(SetVariables.Assignment assignment) {
        return assignment.target() == SetVariables.Target.NEXT_TRANSACTION
                || (assignment.target() == SetVariables.Target.SESSION_VARIABLE
                        && SessionItem.ofVariable(assignment.name()).isPresent());
    }

    /** Checks a value now and returns the step that assigns it, so that a SET with a bad value changes nothing. */
    static Runnable assignment(SetVariables.Assignment assignment, String sql, StatementContext context) {
        String name = assignment.name();
        String value = plain(sql, context.tokens().dialect());
        SessionState session = context.session();
        TransactionManager transactions = context.transactions();
        if (assignment.target() == SetVariables.Target.NEXT_TRANSACTION) {
            TransactionStatement next = name.equals("transaction_isolation")
                    ? new TransactionStatement.Characteristics(false, matching(ISOLATION_LEVELS, name, value), null)
                    : new TransactionStatement.Characteristics(false, null, flag(name, value, false));
            return () -> transactions.execute(next);
        }
        SessionItem item = SessionItem.ofVariable(name).orElseThrow();
        String checked = switch (item) {
            case AUTOCOMMIT, SQL_LOG_BIN -> flag(name, value, true) ? "1" : "0";
            case TRANSACTION_READ_ONLY -> flag(name, value, false) ? "1" : "0";
            case TRANSACTION_MODE -> matching("SINGLE|MULTI|TWOPC", name, value.equals("DEFAULT") ? "MULTI" : value);
            case LAST_INSERT_ID, WAIT_TIMEOUT, NET_WRITE_TIMEOUT ->
                matching(name.endsWith("timeout") ? "\\d{1,9}|DEFAULT" : "\\d{1,20}", name, value);
            case AUTO_CONVERT_JOIN, IGNORE_MAPJOIN_HINT ->
                value.equals("DEFAULT") ? value : flag(name, value, false) ? "1" : "0";
            case MAPJOIN_SMALLTABLE_SIZE, MAPJOIN_TOTAL_SIZE -> matching("\\d{1,18}|DEFAULT", name, value);
            case SKEW_OPTION -> matching("OFF|NORMAL|LAZY|DEFAULT", name, value);
            default -> throw ErrorCode.READ_ONLY_VARIABLE.error(name);
        };
        return () -> {
            if (item == SessionItem.AUTOCOMMIT && checked.equals("1") && !session.autocommit()) {
                transactions.commit();
            } else if (item == SessionItem.AUTOCOMMIT && checked.equals("0") && session.autocommit()) {
                transactions.forgetIrreversible();
            }
            if (item == SessionItem.LAST_INSERT_ID) {
                session.setLastInsertId(new BigInteger(checked).longValue());
            } else {
                session.hold(item, checked.equals("DEFAULT") ? null : checked);
            }
        };
    }

    /** The unquoted text of a keyword or a literal, in upper case. */
    private static String plain(String sql, Dialect dialect) {
        Tokens tokens = Lexer.lex(
                sql.replaceFirst("^CAST\\((\\d+) AS UNSIGNED\\)$", "$1").replaceFirst(" COLLATE `\\w+`$", ""), dialect);
        String text =
                Constants.read(tokens, 0, tokens.count(), position -> new Value.Opaque()) instanceof Value.Text string
                        ? new String(string.bytes(), UTF_8)
                        : tokens.text(0, tokens.count());
        return text.toUpperCase(Locale.ROOT);
    }

    private static boolean flag(String name, String value, boolean byDefault) {
        return switch (value) {
            case "1", "ON", "TRUE" -> true;
            case "0", "OFF", "FALSE" -> false;
            case "DEFAULT" -> byDefault;
            default -> throw ErrorCode.WRONG_VALUE_FOR_VARIABLE.error(name, value);
        };
    }

    private static String matching(String pattern, String name, String value) {
        if (!value.matches(pattern)) {
            throw ErrorCode.WRONG_VALUE_FOR_VARIABLE.error(name, value);
        }
        return value;
    }
}
