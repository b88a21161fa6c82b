package io.shardgate.routing.semantics.catalog;

import io.shardgate.vschema.key.ColumnType;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table or view.
 *
 * @param defaultValue absent when the default is NULL or there is none
 * @param onUpdateNow whether it has ON UPDATE CURRENT_TIMESTAMP
 */
public record ColumnSchema(
        String name,
        ColumnType type,
        boolean nullable,
        @Nullable Default defaultValue,
        boolean autoIncrement,
        @Nullable Generated generated,
        boolean invisible,
        boolean onUpdateNow) {

    /**
     * A default as information_schema shows it: an expression (CURRENT_TIMESTAMP too) or an unquoted value. BIT values
     * read {@code b'101'} and binary ones {@code 0x6162}.
     */
    public record Default(String text, boolean expression) {
        private static final Pattern VOLATILE = Pattern.compile(
                "(?i)\\b(rand|uuid|uuid_short|random_bytes|sysdate|connection_id|database|schema|user|session_user|system_user)\\(");

        /** Whether two shards that evaluate this default for the same row may get different values. */
        public boolean differsByShard() {
            return expression && VOLATILE.matcher(text).find();
        }
    }

    public record Generated(String expression, boolean stored) {}
}
