package io.shardgate.proxy.handler.batching;

import io.netty.channel.EventLoop;
import io.shardgate.routing.plan.Plan;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * A queue of one event loop's reads that can share a query. There is no timer: reads are sent at the end of the loop's
 * current turn or, if a query is in flight, when that query returns.
 */
final class Lane {
    private static final int MOST_MEMBERS = 128;
    /** New reads no longer wait for a query that has been in flight for this long. */
    private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private final Plan.Routed plan;
    private final Shard shard;
    private final EventLoop loop;
    private final Runnable idle;
    private List<Member> waiting = new ArrayList<>();
    private int queriesOut;
    private long lastSentNanos;
    private boolean due;

    Lane(Plan.Routed plan, Shard shard, EventLoop loop, Runnable idle) {
        this.plan = plan;
        this.shard = shard;
        this.loop = loop;
        this.idle = idle;
    }

    void add(Member member) {
        waiting.add(member);
        if (!due
                && (queriesOut == 0
                        || waiting.size() >= MOST_MEMBERS
                        || System.nanoTime() - lastSentNanos > PATIENCE_NANOS)) {
            due = true;
            loop.execute(() -> {
                due = false;
                sendWaiting();
            });
        }
    }

    private void sendWaiting() {
        List<Member> members = waiting;
        members.removeIf(Member::hasEnded);
        if (members.isEmpty()) {
            if (queriesOut == 0 && !due) {
                idle.run();
            }
            return;
        }
        waiting = new ArrayList<>();
        lastSentNanos = System.nanoTime();
        queriesOut += Math.ceilDiv(members.size(), MOST_MEMBERS);
        for (int from = 0; from < members.size(); from += MOST_MEMBERS) {
            List<Member> batch = members.subList(from, Math.min(members.size(), from + MOST_MEMBERS));
            new Batch(plan, shard, batch, loop, this::returned).send();
        }
    }

    private void returned() {
        queriesOut--;
        sendWaiting();
    }
}
