package io.shardgate.proxy.transaction.snapshot;

import io.shardgate.vschema.Shard;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/** Gives each of this proxy's commits tally rows of its own on each shard, so that none waits for another's locks. */
public final class TallySlots {
    private final Predicate<Shard> isSettled;
    private final Map<Shard, BitSet> taken = new HashMap<>();

    /** Released slots, whose rows an in-doubt branch may still lock. */
    private final Map<Shard, BitSet> suspect = new HashMap<>();

    /** {@code isSettled} tells whether a shard has no in-doubt branch. */
    public TallySlots(Predicate<Shard> isSettled) {
        this.isSettled = isSettled;
    }

    /** The lowest free slot, as readers scan every slot that has ever been used. */
    public synchronized int take(Shard shard) {
        BitSet slots = taken.computeIfAbsent(shard, absent -> new BitSet());
        if (suspect.containsKey(shard) && isSettled.test(shard)) {
            slots.andNot(suspect.remove(shard));
        }
        int slot = slots.nextClearBit(0);
        slots.set(slot);
        return slot;
    }

    public synchronized void release(Shard shard, int slot) {
        suspect.computeIfAbsent(shard, absent -> new BitSet()).set(slot);
    }
}
