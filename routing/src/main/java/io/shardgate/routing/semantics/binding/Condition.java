package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import java.util.Set;

/**
 * Something that must be true of a joined row.
 *
 * @param filters the relations whose rows matter only where it is true; not the preserved side of an outer join
 * @param nullable the relations that an outer join may have filled with NULLs by the time it is tested
 */
public record Condition(Test test, Set<Relation> filters, Set<Relation> nullable) {
    public sealed interface Test {}

    /** One conjunct of a WHERE or ON. */
    public record Holds(Expr expr) implements Test {}

    /** Two columns are equal and not NULL: by {@code =}, USING, NATURAL or IN (SELECT ..). */
    public record Equates(ColumnRef left, ColumnRef right) implements Test {
        public Equates flipped() {
            return new Equates(/* left= */ right, /* right= */ left);
        }
    }
}
