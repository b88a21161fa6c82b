package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.vschema.key.ColumnType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** The transitive closure of column equalities. It is directed, as an outer join's ON filters only the inner side. */
public final class Equalities {
    private final Map<ColumnRef, List<ColumnRef>> partners = new HashMap<>();

    private final Set<ColumnRef> comparedUnalike = new HashSet<>();

    public Equalities(Bindings bindings) {
        for (Block block : bindings.blocks()) {
            for (Condition condition : block.conditions()) {
                if (!(condition.test() instanceof Condition.Equates(ColumnRef left, ColumnRef right))) {
                    continue;
                }
                if (compareAlike(left, right)) {
                    link(left, right, condition);
                    link(right, left, condition);
                } else {
                    comparedUnalike.addAll(List.of(left, right));
                }
            }
        }
    }

    /** The column itself, then every column that it must equal for its row to affect the result. */
    public Set<ColumnRef> equalTo(ColumnRef column) {
        Set<ColumnRef> found = new LinkedHashSet<>(List.of(column));
        Deque<ColumnRef> pending = new ArrayDeque<>(found);
        while (!pending.isEmpty()) {
            partners.getOrDefault(pending.remove(), List.of()).stream()
                    .filter(found::add)
                    .forEach(pending::add);
        }
        return found;
    }

    /** Whether the column is equated with one of another type or collation. */
    public boolean isComparedUnalike(ColumnRef column) {
        return comparedUnalike.contains(column);
    }

    private void link(ColumnRef column, ColumnRef partner, Condition condition) {
        if (condition.filters().contains(column.relation())) {
            partners.computeIfAbsent(column, ignored -> new ArrayList<>()).add(partner);
        }
    }

    /** Equality is transitive only among columns that compare any value in the same way. */
    public static boolean compareAlike(ColumnRef left, ColumnRef right) {
        Optional<ColumnType> one = left.type();
        Optional<ColumnType> other = right.type();
        if (one.isEmpty() || other.isEmpty() || ValueKind.of(one.get()) != ValueKind.of(other.get())) {
            return false;
        }
        return switch (ValueKind.of(one.get())) {
            case INTEGER, BINARY -> true;
            case TEXT -> Objects.equals(one.get().collation(), other.get().collation());
            case DECIMAL, TEMPORAL -> one.get().definition().equals(other.get().definition());
            case FLOATING, TIMESTAMP, ENUMERATED, BIT, JSON, OTHER -> false;
        };
    }
}
