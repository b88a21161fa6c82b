package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Key;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/** YEAR. Only literals from 1901 to 2155 route, because MySQL converts others, such as 24 to 2024. */
record YearColumn(ExactColumn number) implements KeyColumn {
    private static final int FIRST = 1901;
    private static final int LAST = 2155;

    @Override
    public @Nullable Key compared(Value value) {
        return number.compared(value) instanceof Key.Whole year && year.bits() >= FIRST && year.bits() <= LAST
                ? year
                : null;
    }

    @Override
    public @Nullable Key stored(Value.Text value) {
        return number.stored(value);
    }

    @Override
    public boolean ordered() {
        return number.ordered();
    }

    @Override
    public @Nullable Key bound(Value value, RoundingMode direction) {
        return compared(value);
    }

    @Override
    public String family() {
        return "year";
    }
}
