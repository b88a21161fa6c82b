package io.shardgate.integration.random;

import static io.shardgate.integration.random.Piece.format;

import io.shardgate.integration.bed.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One query and the way to run it.
 *
 * @param ending the outermost ORDER BY, which is total, and what follows it; empty when rows may come in any order
 * @param begin starts a transaction around it, or is empty
 * @param followUp reads what the query left in the session, or is empty
 */
record Trial(Piece query, Piece ending, boolean prepared, String settings, String begin, String followUp) {
    static final String LOCKING = "FOR UPDATE";

    static Trial generate(long seed, World world) {
        Dice dice = new Dice(seed);
        Queries queries = new Queries(dice, world.sources());
        Piece with = dice.percent(12) ? queries.with() : Piece.NOTHING;
        int depth = dice.of(List.of(1, 1, 2));
        boolean prepared = dice.percent(30);
        String settings = dice.percent(40) ? Hints.settings(dice) : "";
        String begin = dice.percent(8) ? dice.of("BEGIN", "BEGIN", "START TRANSACTION READ ONLY") : "";
        int roll = dice.between(0, 99);
        if (roll < 55) {
            Piece query = roll < 12
                    ? queries.unnamed(depth)
                    : queries.query(queries.families(), Scope.NONE, depth).sql();
            Piece lock = roll < 2 ? format(LOCKING).optional() : Piece.NOTHING;
            return new Trial(Piece.words(with, query, lock), Piece.NOTHING, prepared, settings, begin, "");
        }
        boolean counts = roll < 59;
        Queries.Query query = queries.query(
                Queries.exact(queries.families()), Scope.NONE, depth, counts ? "SQL_CALC_FOUND_ROWS" : "");
        Piece order = queries.orderBy(query);
        Piece limit = dice.percent(55)
                ? format("LIMIT " + dice.between(1, 12) + dice.of("", "", " OFFSET 1", " OFFSET 3"))
                        .optional()
                : Piece.NOTHING;
        String followUp = counts ? "SELECT FOUND_ROWS()" : "";
        if (roll > 96) {
            String variables = IntStream.range(0, query.columns().size())
                    .mapToObj(index -> "@v" + index)
                    .collect(Collectors.joining(", "));
            limit = format("LIMIT 1 INTO " + variables);
            followUp = "SELECT " + variables;
        }
        return new Trial(
                Piece.words(with, query.sql()), Piece.words(order, limit), prepared, settings, begin, followUp);
    }

    Sql sql() {
        Sql sql = Piece.words(query, ending).sql(prepared);
        return ending.text().isEmpty() ? sql : sql.ordered();
    }

    List<Trial> simplifications() {
        List<Trial> all = new ArrayList<>(List.of(
                new Trial(query, ending, false, settings, begin, followUp),
                new Trial(query, ending, prepared, "", begin, followUp),
                new Trial(query, ending, prepared, settings, "", followUp),
                new Trial(query, Piece.NOTHING, prepared, settings, begin, "")));
        all.removeIf(this::equals);
        ending.simplifications()
                .forEach(simpler -> all.add(new Trial(query, simpler, prepared, settings, begin, followUp)));
        query.simplifications()
                .forEach(simpler -> all.add(new Trial(simpler, ending, prepared, settings, begin, followUp)));
        return all;
    }

    @Override
    public String toString() {
        return Stream.of(settings, begin, sql().toString(), followUp)
                .filter(line -> !line.isEmpty())
                .collect(Collectors.joining(";\n"));
    }
}
