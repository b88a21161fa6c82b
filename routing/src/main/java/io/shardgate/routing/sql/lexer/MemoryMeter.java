package io.shardgate.routing.sql.lexer;

/** Hears how much memory the work on one statement is about to take, and throws if there isn't that much. */
public interface MemoryMeter {
    /** For text of our own, whose size no client decides. */
    MemoryMeter NONE = bytes -> {};

    /** A negative number takes back what was expected before. */
    void expect(long bytes);

    /** Text or a value for a shard is copied into a buffer that doubles, and from there into a packet. */
    default void expectCopiesOf(long bytes) {
        expect(3 * bytes);
    }
}
