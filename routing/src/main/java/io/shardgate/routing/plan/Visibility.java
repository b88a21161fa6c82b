package io.shardgate.routing.plan;

/**
 * Which commits can show in a statement, and what its own commit can show to others.
 *
 * @param read the tables that it reads, other than as the target of a write
 * @param repeatable whether running it again has no side effect
 * @param shape a hash of its shape, by which the proxy learns what the transactions that begin with it go on to read
 */
public record Visibility(TableSet read, TableSet written, boolean repeatable, int shape) {
    /** For stored code, and for statements that have no plan. */
    public static final Visibility UNKNOWN = new Visibility(TableSet.ALL, TableSet.ALL, false, 0);

    public Visibility plus(Visibility other) {
        return equals(other)
                ? this
                : new Visibility(
                        read.plus(other.read), written.plus(other.written), repeatable && other.repeatable, shape);
    }
}
