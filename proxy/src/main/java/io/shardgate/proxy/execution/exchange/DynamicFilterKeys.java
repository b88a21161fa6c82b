package io.shardgate.proxy.execution.exchange;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.route.FetchedKey;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Collects the join keys of a small input, by which a large input is then filtered and routed. */
final class DynamicFilterKeys implements FragmentReader.Listener {
    private final Step.KeyFetch step;
    private final Map<String, FetchedKey> keys = new LinkedHashMap<>();
    private long rows;
    private boolean allHaveLiterals = true;

    DynamicFilterKeys(Step.KeyFetch step) {
        this.step = step;
    }

    @Override
    public void row(byte[] @Nullable [] cells, int bytes) {
        byte[] cell = cells[0];
        if (++rows <= step.most() && cell != null) {
            KeyLiteral key = ExactValues.key(cell, step.type());
            keys.put(key.sql(), new FetchedKey(key.value(), key.sql()));
            allHaveLiterals &= hasLiteralInEveryMode(cell);
        }
    }

    /** Empty if the keys can't be used as a filter. */
    Optional<List<FetchedKey>> keys() {
        return rows <= step.most() && allHaveLiterals ? Optional.of(List.copyOf(keys.values())) : Optional.empty();
    }

    /** A table can hold dates such as 0000-00-00 or 2024-02-31, which most sql_modes reject in a comparison. */
    private boolean hasLiteralInEveryMode(byte[] cell) {
        if (!step.type().dataType().startsWith("date")) {
            return true;
        }
        try {
            // Unlike the ISO calendar, MySQL has no leap day in the year 0.
            return LocalDate.parse(new String(cell, 0, "2000-01-01".length(), US_ASCII))
                            .getYear()
                    > 0;
        } catch (DateTimeParseException notInTheCalendar) {
            return false;
        }
    }
}
