package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Query;
import org.jspecify.annotations.Nullable;

/**
 * One column of a block's result.
 *
 * @param item the select item that yields it, which may be a star
 * @param column set when it is a plain column
 * @param extremeOf set when it is the MIN or MAX of a plain column
 */
public record Output(
        String name,
        Query.Item item,
        @Nullable ColumnRef column,
        @Nullable ColumnRef extremeOf) {}
