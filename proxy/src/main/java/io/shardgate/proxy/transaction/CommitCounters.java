package io.shardgate.proxy.transaction;

import java.util.concurrent.atomic.LongAdder;

/** How many transactions with writes have ended in each way. Single-shard autocommit statements aren't counted. */
public record CommitCounters(LongAdder onePhase, LongAdder twoPhase, LongAdder failed) {
    CommitCounters() {
        this(new LongAdder(), new LongAdder(), new LongAdder());
    }
}
