package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A condition that a joined row must meet.
 *
 * @param filters the relations whose failing rows can be dropped; for an outer join's ON, not the preserved side
 * @param nullable the relations that an outer join may have NULL-extended before the condition is evaluated
 */
public record Condition(Test test, Set<Relation> filters, Set<Relation> nullable) {
    /** The conjunct, or nothing for an equality of columns. */
    public Stream<Expr> conjunct() {
        return test instanceof Holds(Expr expr) ? Stream.of(expr) : Stream.empty();
    }

    public sealed interface Test {}

    /** A conjunct, and the condition that says which relations it filters. */
    public record Fact(Expr conjunct, Condition condition) {}

    public Stream<Fact> facts() {
        return conjunct().map(expr -> new Fact(expr, this));
    }

    /** One conjunct of a WHERE or ON. */
    public record Holds(Expr expr) implements Test {}

    /** Two columns are equal and not NULL: by {@code =}, USING, NATURAL or IN (SELECT ..). */
    public record Equates(ColumnRef left, ColumnRef right) implements Test {
        public Equates flipped() {
            return new Equates(/* left= */ right, /* right= */ left);
        }
    }
}
