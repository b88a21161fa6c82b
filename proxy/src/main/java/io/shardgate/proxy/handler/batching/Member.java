package io.shardgate.proxy.handler.batching;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.session.connections.ShardPools;
import io.shardgate.routing.plan.PointRead;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.plan.route.Arguments;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One client's read in a merged query, until it is answered or cancelled. Confined to the client's event loop. */
public final class Member {
    /**
     * With {@code =}, MySQL may round fractional seconds or apply a time zone offset to find a row, but not with IN or
     * OR.
     */
    private static final Pattern FRACTION_OR_OFFSET = Pattern.compile("\\.0*[1-9]|[-+]\\d+:");

    private final StatementContext context;
    private final ShardPools pools;
    private final Outcome outcome;
    private final List<String> key;
    private @Nullable Batch batch;
    private boolean ended;

    /** What becomes of the read. Exactly one method is called, unless it {@link #leave}s first. */
    public interface Outcome {
        /** The columns and the row, if there is one, have been sent to the statement's result stream. */
        void answered();

        /** The merged query has failed or is ambiguous, so the read must run as a statement of its own. */
        void runAlone();
    }

    private Member(StatementContext context, ShardPools pools, Outcome outcome, List<String> key) {
        this.context = context;
        this.pools = pools;
        this.outcome = outcome;
        this.key = key;
    }

    /** Null unless each value is of its column's own type, so that at most one row can equal it. */
    static @Nullable Member of(StatementContext context, ShardPools pools, PointRead read, Outcome outcome) {
        Arguments arguments = context.arguments();
        if (read.limit() != null
                && !(arguments.value(Span.token(read.limit())) instanceof Value.Exact(BigDecimal count)
                        && isPositiveInt(count))) {
            return null;
        }
        List<String> key = new ArrayList<>(read.key().size());
        for (PointRead.KeyPart part : read.key()) {
            String spelling = spelling(arguments.value(part.value()), part.kind());
            if (spelling == null
                    || (part.kind() == ValueKind.TEMPORAL
                            && FRACTION_OR_OFFSET.matcher(spelling).find())) {
                return null;
            }
            key.add(spelling);
        }
        return new Member(context, pools, outcome, key);
    }

    private static boolean isPositiveInt(BigDecimal number) {
        return number.signum() > 0
                && number.scale() == 0
                && number.unscaledValue().bitLength() < Integer.SIZE;
    }

    private static @Nullable String spelling(Value value, ValueKind column) {
        return switch (value) {
            case Value.Exact(BigDecimal number) ->
                column == ValueKind.DECIMAL
                                || (column == ValueKind.INTEGER
                                        && number.scale() == 0
                                        && number.unscaledValue().bitLength() < Long.SIZE)
                        ? number.toPlainString()
                        : null;
            case Value.Text text
            when !column.isExactNumber()
                    && (column == ValueKind.BINARY || !text.charset().equals("binary")) ->
                new String(text.bytes(), ISO_8859_1);
            case Value.Bits bits when column == ValueKind.BINARY -> new String(bits.bytes(), ISO_8859_1);
            case Value.Temporal(String text) when column == ValueKind.TEMPORAL -> text;
            default -> null;
        };
    }

    /** For KILL or a disconnect. Returns true if the read was still waiting; the caller must then end it. */
    public boolean leave() {
        if (ended) {
            return false;
        }
        ended = true;
        if (batch != null) {
            batch.memberLeft();
        }
        return true;
    }

    ShardPools pools() {
        return pools;
    }

    StatementContext context() {
        return context;
    }

    /** Equal for two members of a lane only if their keys are spelled alike. */
    List<String> key() {
        return key;
    }

    boolean hasEnded() {
        return ended;
    }

    void sentIn(Batch sent) {
        batch = sent;
    }

    void answer(List<ColumnDefinition> columns, byte @Nullable [] row) {
        if (!ended) {
            ended = true;
            context.answer().columns(columns);
            if (row != null) {
                context.answer().row(row);
            }
            outcome.answered();
        }
    }

    void runAlone() {
        if (!ended) {
            ended = true;
            outcome.runAlone();
        }
    }
}
