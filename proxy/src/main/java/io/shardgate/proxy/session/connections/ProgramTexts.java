package io.shardgate.proxy.session.connections;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Searches the text of the routines, triggers and views that a statement on a connection could run. */
public final class ProgramTexts {
    private static final String SEARCH = """
            SELECT /*+ SET_VAR(sql_big_selects = ON) */ CAST(NULLIF(body, _ascii'') AS BINARY) FROM (
              SELECT ROUTINE_DEFINITION AS body FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA <> _ascii'sys'
              UNION ALL SELECT ACTION_STATEMENT FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()
              UNION ALL SELECT VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = DATABASE()) AS programs
            WHERE NULLIF(body, _ascii'') IS NULL OR INSTR(LOWER(body), _ascii'%s') LIMIT %s""";

    private ProgramTexts() {}

    /** Whether any body contains the lower-case {@code text}, or can't be read by the backend account. */
    public static boolean mayMention(ShardConnection connection, String text) {
        return !connection.query(SEARCH.formatted(text, 1)).isEmpty();
    }

    /** The bodies that contain {@code text}; empty if the backend account can't read every body. */
    static Optional<List<String>> mentioning(ShardConnection connection, String text) {
        List<byte[] @Nullable []> rows = connection.query(SEARCH.formatted(text, Long.MAX_VALUE));
        return rows.stream().anyMatch(row -> row[0] == null)
                ? Optional.empty()
                : Optional.of(Lists.map(rows, row -> new String(requireNonNull(row[0]), UTF_8)));
    }
}
