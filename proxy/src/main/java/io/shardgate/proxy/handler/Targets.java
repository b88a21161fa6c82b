package io.shardgate.proxy.handler;

import io.shardgate.proxy.session.state.SessionState;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.semantics.binding.SystemTable;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** USE, and the database named at login: {@code keyspace}, then perhaps a shard, then perhaps {@code @replica}. */
final class Targets {
    private static final Pattern TARGET = Pattern.compile(
            "(?s)(?<keyspace>[^:/\\[@]*)(?:[:/](?<shard>[^@]+)|\\[(?<keys>[^\\]]+)])?(?:@(?<type>.*))?");

    private Targets() {}

    /**
     * @param holdsState whether the session has a transaction, locks or temporary tables, all of which stay on their
     *     servers
     */
    static void use(String text, VSchema vschema, SessionState session, boolean holdsState) {
        Matcher target = TARGET.matcher(text);
        if (text.isEmpty() || !target.matches()) {
            throw ErrorCode.UNKNOWN_DATABASE.error(text);
        }
        boolean replica = isReplica(text, target.group("type"));
        String name = target.group("keyspace");
        boolean namesShard = target.group("shard") != null || target.group("keys") != null;
        Shard shard = null;
        if (name.equalsIgnoreCase(SystemTable.INFORMATION_SCHEMA) && !namesShard) {
            name = SystemTable.INFORMATION_SCHEMA;
        } else if (!name.isEmpty() || namesShard) {
            Keyspace keyspace = keyspace(name, vschema, session);
            shard = namesShard ? shard(text, keyspace, target) : null;
        }
        if (replica != session.readsReplicas() && holdsState) {
            throw ErrorCode.BAD_TARGET.error(
                    text, "the session can't change servers while it has a transaction, locks or temporary tables");
        }
        session.setKeyspace(name.isEmpty() ? session.keyspace() : name);
        session.setTarget(shard, replica);
    }

    /**
     * The mysql client sends this statement after a quoted USE, and then selects the database that it returns. If the
     * answer were the bare keyspace, the client would silently drop the shard or replica target.
     */
    static boolean isAskedBack(Tokens tokens) {
        return tokens.text(0, tokens.count()).equals("SELECT DATABASE()");
    }

    private static boolean isReplica(String text, @Nullable String type) {
        return switch (type == null ? "primary" : type.toLowerCase(Locale.ROOT)) {
            case "primary", "master" -> false;
            case "replica", "rdonly" -> true;
            default -> throw ErrorCode.BAD_TARGET.error(text, "after @ write primary or replica");
        };
    }

    /** As in MySQL, a user with limited rights can't tell a forbidden keyspace from a missing one. */
    private static Keyspace keyspace(String name, VSchema vschema, SessionState session) {
        return vschema.keyspace(name)
                .orElseThrow(() -> vschema.isLimited()
                        ? ErrorCode.KEYSPACE_DENIED.error(session.client().user(), name)
                        : ErrorCode.UNKNOWN_DATABASE.error(name));
    }

    private static Shard shard(String text, Keyspace keyspace, Matcher target) {
        String keys = target.group("keys");
        try {
            if (keys != null && !keys.contains("-")) {
                return keyspace.shards().get(keyspace.shardOf(KeyspaceId.parse(keys)));
            }
            KeyRange range = KeyRange.parse(keys != null ? keys : target.group("shard"));
            return Lists.find(keyspace.shards(), shard -> shard.range().equals(range))
                    .orElseThrow(() -> noSuchShard(text, keyspace));
        } catch (IllegalArgumentException malformed) {
            throw noSuchShard(text, keyspace);
        }
    }

    private static SqlError noSuchShard(String text, Keyspace keyspace) {
        return ErrorCode.BAD_TARGET.error(
                text, "name one of the shards " + Lists.join(", ", keyspace.shards(), Shard::name));
    }
}
