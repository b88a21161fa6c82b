package io.shardgate.routing.sql.lexer;

/** Accounts for the memory that one statement is about to use, and throws if that much isn't available. */
public interface MemoryMeter {
    /** For SQL that the proxy generates, whose size no client controls. */
    MemoryMeter NONE = bytes -> {};

    /** Charges the bytes. A negative number releases an earlier charge. */
    void expect(long bytes);

    /** Charges text for a shard three times: twice for a buffer that grows by doubling, and once for the packet. */
    default void expectCopiesOf(long bytes) {
        expect(3 * bytes);
    }
}
