package io.shardgate.proxy.cluster.check;

import io.shardgate.proxy.mysql.protocol.RowSpool;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds digests that were added more than once. Hash partitions in temporary files keep the memory bounded. */
final class RepeatedDigests implements AutoCloseable {
    static final int BYTES = 16;

    private static final int PARTITIONS = 16;
    private static final int MOST_IN_MEMORY = 50_000;
    private static final int MOST_LISTED = 1000;

    /** Which byte of a digest picks its partition. */
    private final int depth;

    private final List<RowSpool> partitions = Stream.generate(() -> new RowSpool(Long.MAX_VALUE))
            .limit(PARTITIONS)
            .toList();
    private final long[] sizes = new long[PARTITIONS];

    /** {@code some} lists up to {@link #MOST_LISTED} of the repeated digests, in hexadecimal. */
    record Repeats(long count, List<String> some) {}

    RepeatedDigests() {
        this(0);
    }

    private RepeatedDigests(int depth) {
        this.depth = depth;
    }

    void add(byte[] digest) {
        int partition = Math.floorMod(digest[depth], PARTITIONS);
        partitions.get(partition).add(digest);
        sizes[partition]++;
    }

    Repeats repeats() {
        long count = 0;
        List<String> some = new ArrayList<>();
        for (int index = 0; index < PARTITIONS; index++) {
            try (RowSpool partition = partitions.get(index)) {
                Repeats found =
                        sizes[index] > MOST_IN_MEMORY && depth + 1 < BYTES ? split(partition) : count(partition);
                count += found.count();
                found.some().stream().limit(MOST_LISTED - some.size()).forEach(some::add);
            }
        }
        return new Repeats(count, some);
    }

    private Repeats split(RowSpool partition) {
        try (RepeatedDigests finer = new RepeatedDigests(depth + 1)) {
            partition.forEachRemaining(finer::add);
            return finer.repeats();
        }
    }

    private static Repeats count(RowSpool partition) {
        Map<ByteBuffer, Integer> seen = new HashMap<>();
        List<String> repeated = new ArrayList<>();
        for (byte[] digest = partition.next(); digest != null; digest = partition.next()) {
            if (seen.merge(ByteBuffer.wrap(digest), 1, Integer::sum) == 2) {
                repeated.add(HexFormat.of().formatHex(digest));
            }
        }
        return new Repeats(repeated.size(), repeated);
    }

    @Override
    public void close() {
        partitions.forEach(RowSpool::close);
    }
}
