package io.shardgate.integration.random;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Makes a script smaller while it shows the same kind of fault. */
final class Shrinker {
    private static final int MOST_RUNS = 90;

    private final Arena arena;
    private Arena.Case smallest;
    private int runs;

    private Shrinker(Arena arena, Arena.Case found) {
        this.arena = arena;
        this.smallest = found;
    }

    static Arena.Case shrink(Arena arena, Arena.Case found) throws SQLException {
        Shrinker shrinker = new Shrinker(arena, found);
        shrinker.dropUnnamedTables();
        shrinker.dropSteps();
        shrinker.simplifyLastStep();
        shrinker.dropRows();
        return shrinker.smallest;
    }

    private Script script() {
        return smallest.script();
    }

    private void dropUnnamedTables() throws SQLException {
        Script candidate = script();
        String steps = candidate.steps().toString();
        for (Table table : script().rows().keySet()) {
            candidate = steps.contains(table.name()) ? candidate : candidate.with(table, List.of());
        }
        accepts(candidate);
    }

    private void dropSteps() throws SQLException {
        for (int size = script().steps().size() - 1; size > 0; size /= 2) {
            int from = 0;
            while (from + size < script().steps().size()) {
                from += accepts(script().without(from, from + size)) ? 0 : size;
            }
        }
    }

    private void simplifyLastStep() throws SQLException {
        List<Step> candidates = script().steps().getLast().simplifications();
        for (int index = 0; index < candidates.size() && runs < MOST_RUNS * 2 / 3; index++) {
            if (accepts(script().with(script().steps().size() - 1, candidates.get(index)))) {
                candidates = script().steps().getLast().simplifications();
                index--;
            }
        }
    }

    private void dropRows() throws SQLException {
        for (Table table : script().rows().keySet()) {
            if (!script().rows().get(table).isEmpty()) {
                accepts(script().with(table, List.of()));
            }
        }
        for (Table table : script().rows().keySet()) {
            for (int size = script().rows().get(table).size() / 2; size > 0; size /= 2) {
                int from = 0;
                while (from + size <= script().rows().get(table).size()) {
                    List<String> fewer = new ArrayList<>(script().rows().get(table));
                    fewer.subList(from, from + size).clear();
                    from += accepts(script().with(table, fewer)) ? 0 : size;
                }
            }
        }
    }

    private boolean accepts(Script candidate) throws SQLException {
        if (++runs > MOST_RUNS) {
            return false;
        }
        Optional<Arena.Case> found = arena.replay(candidate)
                .filter(other -> other.fault().kind().equals(smallest.fault().kind()));
        found.ifPresent(smaller -> smallest = smaller);
        return found.isPresent();
    }
}
