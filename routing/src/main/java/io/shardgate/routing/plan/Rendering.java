package io.shardgate.routing.plan;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.route.Arguments;
import io.shardgate.routing.plan.route.FetchedKey;
import io.shardgate.routing.plan.route.Narrowed;
import io.shardgate.routing.plan.route.Placed;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.splice.ShardSql;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.splice.SqlWriter;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Fills a plan's templates for one execution. */
public record Rendering(Arguments arguments, Execution context) {
    private static final BigInteger MOST_ROWS = BigInteger.TWO.pow(Long.SIZE).subtract(BigInteger.ONE);

    /** The number at the start of a string. More than 21 digits would overflow 64 bits anyway. */
    private static final Pattern LEADING_NUMBER = Pattern.compile("[ \\t]*+([-+]?)0*(\\d{1,21})");

    private static final int LENGTHS_PER_DOUBLING = 8;
    /** Lists are padded only up to here, to stay below MySQL's limit of 65,535 parameters. */
    private static final int MOST_PADDED_PARAMETERS = 50_000;

    /** What the executor supplies: the shards' database names, and the holes that depend on the session. */
    public interface Execution {
        /** Whether a parameter was sent as a DECIMAL. A whole number's value alone doesn't show that. */
        default boolean isDecimal(int position) {
            return false;
        }

        String database(Shard shard);

        void fill(SqlTemplate.Hole hole, Shard shard, SqlWriter out);
    }

    public ShardSql render(SqlTemplate template, Shard shard) {
        return writer(shard).write(template).finish();
    }

    public SqlWriter writer(Shard shard) {
        return new SqlWriter(arguments.tokens(), context.database(shard), (hole, out) -> fill(hole, shard, out));
    }

    /** The value of a LIMIT's count or offset. */
    public BigInteger rowCount(@Nullable Integer token) {
        if (token == null) {
            return BigInteger.ZERO;
        }
        boolean isParameter = arguments.tokens().kind(token) == TokenKind.PARAMETER;
        if (isParameter && context.isDecimal(arguments.tokens().parametersBefore(token))) {
            throw ErrorCode.WRONG_ARGUMENTS.error("mysqld_stmt_execute");
        }
        return switch (arguments.value(Span.token(token))) {
            case Value.Exact(BigDecimal number)
            when number.scale() == 0
                    && number.signum() >= 0
                    && number.toBigInteger().compareTo(MOST_ROWS) <= 0 -> number.toBigInteger();
            case Value.Text text -> leadingNumber(new String(text.bytes(), ISO_8859_1));
            case Value.Null none -> BigInteger.ZERO;
            default ->
                throw isParameter
                        ? ErrorCode.WRONG_ARGUMENTS.error("mysqld_stmt_execute")
                        : arguments.tokens().syntaxError("LIMIT is out of range", token);
        };
    }

    /** Parses a string parameter of LIMIT as MySQL does: its leading number, as an unsigned 64-bit value. */
    private static BigInteger leadingNumber(String text) {
        Matcher number = LEADING_NUMBER.matcher(text);
        return number.lookingAt()
                ? new BigInteger(number.group(1) + number.group(2))
                        .min(MOST_ROWS)
                        .and(MOST_ROWS)
                : BigInteger.ZERO;
    }

    private void fill(SqlTemplate.Hole hole, Shard shard, SqlWriter out) {
        switch (hole) {
            case Placeholders.ShardValues(Route.Listing route) -> {
                out.text("(");
                list(route.items(arguments), route.keyspace().indexOf(shard), out);
                out.text(")");
            }

            case Placeholders.RowsThrough(Query.Limit limit) -> {
                BigInteger through = rowCount(limit.offset()).add(rowCount(limit.count()));
                out.text(through.min(MOST_ROWS).toString());
            }
            case Placeholders.Cells(List<SqlTemplate> items) -> out.write(SqlTemplate.join(",", items));
            case Placeholders.AllRows all -> {}
            case Placeholders.KeyFilter filter -> out.text(keyFilter(filter, shard));
            default -> context.fill(hole, shard, out);
        }
    }

    private String keyFilter(Placeholders.KeyFilter filter, Shard shard) {
        List<FetchedKey> keys = arguments.fetchedKeys(filter.fetch());
        if (keys == null) {
            return "TRUE /* or " + filter.column().replace("*/", "") + " among the keys probed */";
        }
        Narrowed.ByFetchedKeys route = filter.route();
        String list = keys.stream()
                .filter(key -> route == null
                        || route.shardsOf(key).get(route.keyspace().indexOf(shard)))
                .map(FetchedKey::sql)
                .collect(Collectors.joining(","));
        return list.isEmpty() ? "FALSE" : filter.column() + " IN (" + list + ")";
    }

    private static void list(List<Placed> items, int shardIndex, SqlWriter out) {
        List<Placed> wanted = Lists.filter(items, item -> item.shards().get(shardIndex));
        // If no item routes anywhere, one shard still runs the query. It gets all items, as IN () is invalid.
        List<Placed> written = wanted.isEmpty() ? items : padded(wanted);
        for (int index = 0; index < written.size(); index++) {
            if (index > 0) {
                out.text(",");
            }
            out.slice(written.get(index).tokens(), written.get(index).span());
        }
    }

    /**
     * Rounds a long list's length up by repeating its last parameter, because each distinct length is another statement
     * for the shard to prepare. A parameter that routes to one shard raises no warning, so repeating it is harmless.
     */
    private static List<Placed> padded(List<Placed> items) {
        Placed last = items.getLast();
        int step = Integer.highestOneBit(items.size()) / LENGTHS_PER_DOUBLING;
        if (step <= 1
                || last.tokens().kind(last.span().from()) != TokenKind.PARAMETER
                || last.shards().cardinality() > 1) {
            return items;
        }
        int missing = Math.floorMod(-items.size(), step);
        return last.tokens().parameterCount() > MOST_PADDED_PARAMETERS
                ? items
                : Lists.concat(items, Collections.nCopies(missing, last));
    }
}
