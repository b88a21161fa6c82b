package io.shardgate.proxy.execution;

import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** What a statement sent to which shard, for VEXPLAIN. */
public final class Trace {
    private final List<Sent> sent = new ArrayList<>();

    public record Sent(Shard shard, byte[] sql) {}

    void add(Shard shard, byte[] sql) {
        sent.add(new Sent(shard, sql));
    }

    public List<Sent> sent() {
        return Collections.unmodifiableList(sent);
    }
}
