package io.shardgate.proxy.pinned;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.Planning;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.proxy.state.Activity;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.splice.Literals;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** A session's locks from GET_LOCK. They live on its own connection, which it gives up once it holds none. */
public final class NamedLocks {
    private final Pins pins;
    private final Activity activity;
    /** The names that may be held, as SQL. */
    private final Set<String> names = new HashSet<>();
    /** Whether a name was computed, so that only RELEASE_ALL_LOCKS tells that it is free. */
    private boolean hasUnknownName;

    public NamedLocks(Pins pins, Activity activity) {
        this.pins = pins;
        this.activity = activity;
    }

    public OkPacket run(Planning.Planned planned) {
        Execution execution = planned.execution();
        Shard shard = requireNonNull(planned.shard());
        Tokens tokens = execution.tokens();
        List<Integer> takes = IntStream.range(0, tokens.count())
                .filter(index -> tokens.name(index).equalsIgnoreCase("GET_LOCK"))
                .boxed()
                .toList();
        boolean mayHold = !takes.isEmpty() || activity.namedLockThread() != 0;
        Lease lease = mayHold
                ? pins.pin(shard, Pins.Reason.NAMED_LOCKS)
                : execution.transactions().borrow(shard);
        if (!mayHold) {
            return OneShard.run(
                    execution, lease, planned.routed().sql(), planned.routed().effects());
        }
        activity.setNamedLockThread(lease.connection().threadId());
        takes.forEach(call -> noteName(execution, call + 2));
        OkPacket end = OneShard.run(
                execution, lease, planned.routed().sql(), planned.routed().effects());
        hasUnknownName &= !(tokens.is(1, "RELEASE_ALL_LOCKS") && tokens.count() == 4);
        names.removeIf(name -> !isHeld(lease, name));
        if (names.isEmpty() && !hasUnknownName) {
            forget();
            pins.unpin(shard, Pins.Reason.NAMED_LOCKS);
        }
        return end;
    }

    public void forget() {
        names.clear();
        hasUnknownName = false;
        activity.setNamedLockThread(0);
    }

    private void noteName(Execution execution, int argument) {
        if (execution.tokens().is(argument + 1, ",")
                && execution.arguments().value(Span.token(argument)) instanceof Value.Text name
                && new String(name.bytes(), ISO_8859_1).matches("[ -~]{1,64}")) {
            names.add(Literals.string(name.bytes(), "ascii"));
        } else {
            hasUnknownName = true;
        }
    }

    private static boolean isHeld(Lease lease, String name) {
        return !lease.query("SELECT 1 FROM DUAL WHERE IS_USED_LOCK(" + name + ") = CONNECTION_ID() LIMIT 1")
                .isEmpty();
    }
}
