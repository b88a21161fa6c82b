package io.shardgate.proxy.execution.infoschema;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.routing.plan.Placeholders;
import io.shardgate.routing.plan.route.Arguments;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.key.Value;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A statement's conditions on a system table, pushed down to read fewer rows. MySQL still applies them afterwards. */
record Filters(List<Placeholders.SystemRows.Filter> all, Arguments arguments) {
    /** Whether a row with this text in the column can satisfy the conditions. */
    boolean allow(String column, String text) {
        return on(column)
                .filter(filter -> !filter.like())
                .flatMap(filter -> plainValue(filter).stream())
                .allMatch(value -> value.stripTrailing().equalsIgnoreCase(text));
    }

    /** Whether the statement asks for exactly this text in the column. */
    boolean demand(String column, String text) {
        return on(column).flatMap(filter -> plainValue(filter).stream()).anyMatch(text::equalsIgnoreCase);
    }

    /** The conditions on this column, as SQL for a shard. */
    String sql(String column) {
        String name = SqlTemplate.quote(column);
        return on(column)
                .flatMap(filter -> plainValue(filter).stream()
                        .map(value -> Literals.hex(value.getBytes(UTF_8), "utf8mb4"))
                        .map(literal -> " AND %s %s %s".formatted(name, filter.like() ? "LIKE" : "=", literal)))
                .collect(Collectors.joining("", "TRUE", ""));
    }

    private Stream<Placeholders.SystemRows.Filter> on(String column) {
        return all.stream().filter(filter -> filter.column().equals(column));
    }

    /** Only ASCII, which means the same in every character set that a client can use. */
    private Optional<String> plainValue(Placeholders.SystemRows.Filter filter) {
        return arguments.value(filter.value()) instanceof Value.Text text
                ? Optional.of(new String(text.bytes(), ISO_8859_1)).filter(value -> value.matches("[ -~]*"))
                : Optional.empty();
    }
}
