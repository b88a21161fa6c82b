package io.shardgate.proxy.statement.reserved;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.proxy.session.state.Activity;
import io.shardgate.routing.plan.AccessedTables;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.sql.splice.Literals;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import java.util.HashSet;
import java.util.Set;

/** A session's GET_LOCK() locks. They live on a reserved connection, which is released once no lock is held. */
public final class NamedLocks {
    private final ReservedConnections reserved;
    private final Activity activity;
    /** The names of the locks that may be held, as SQL literals. */
    private final Set<String> names = new HashSet<>();
    /** Whether some lock name wasn't a plain literal. Then only RELEASE_ALL_LOCKS() proves that no lock is left. */
    private boolean hasUnknownName;

    public NamedLocks(ReservedConnections reserved, Activity activity) {
        this.reserved = reserved;
        this.activity = activity;
    }

    public OkPacket run(Planning.Planned planned) {
        StatementContext context = planned.context();
        Shard shard = requireNonNull(planned.shard());
        Plan.Routed routed = planned.routed();
        AccessedTables.LockCalls calls = requireNonNull(routed.accessed().lockCalls());
        if (calls.names().isEmpty() && activity.namedLockThread() == 0) {
            return OneShard.run(context, context.borrow(shard), routed.sql(), routed.effects());
        }
        ShardConnection connection = reserved.reserve(shard, ReservedConnections.Reason.NAMED_LOCKS);
        activity.setNamedLockThread(connection.backend().threadId());
        calls.names().forEach(name -> noteName(context, name));
        OkPacket end = OneShard.run(context, connection, routed.sql(), routed.effects());
        hasUnknownName &= !calls.releasesAll();
        names.removeIf(name -> !isHeld(connection, name));
        if (names.isEmpty() && !hasUnknownName) {
            forget();
            reserved.unreserve(shard, ReservedConnections.Reason.NAMED_LOCKS);
        }
        return end;
    }

    public void forget() {
        names.clear();
        hasUnknownName = false;
        activity.setNamedLockThread(0);
    }

    private void noteName(StatementContext context, Span argument) {
        if (argument.to() - argument.from() == 1
                && context.arguments().value(argument) instanceof Value.Text name
                && new String(name.bytes(), ISO_8859_1).matches("[ -~]{1,64}")) {
            names.add(Literals.string(name.bytes(), "ascii"));
        } else {
            hasUnknownName = true;
        }
    }

    private static boolean isHeld(ShardConnection connection, String name) {
        return !connection
                .query("SELECT 1 FROM DUAL WHERE IS_USED_LOCK(" + name + ") = CONNECTION_ID() LIMIT 1")
                .isEmpty();
    }
}
