package io.shardgate.integration.random;

import io.shardgate.integration.bed.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Stream;

/** SQL as a tree, in which a node knows simpler ones that leave the query with one right answer. */
record Piece(String separator, List<Object> parts, List<Piece> simpler) {
    static final Piece NOTHING = format("");

    /** A value that is written out in a text query, and bound in a prepared one. */
    record Constant(String literal, Object value) {}

    /** Each {@code %s} takes a piece, a constant or text. */
    static Piece format(String pattern, Object... arguments) {
        String[] texts = pattern.split("%s", -1);
        List<Object> parts = new ArrayList<>(List.of(texts[0]));
        for (int index = 1; index < texts.length; index++) {
            parts.add(arguments[index - 1]);
            parts.add(texts[index]);
        }
        return new Piece("", parts, List.of());
    }

    /** Leaves out the items that are empty. */
    static Piece join(String separator, List<?> items) {
        return new Piece(separator, List.copyOf(items), List.of());
    }

    static Piece words(Object... items) {
        return join(" ", List.of(items));
    }

    Piece optional() {
        return or(NOTHING);
    }

    Piece or(Piece... replacements) {
        return new Piece(
                separator,
                parts,
                Stream.concat(simpler.stream(), Stream.of(replacements)).toList());
    }

    String text() {
        return write(Constant::literal);
    }

    Sql sql(boolean prepared) {
        List<Object> parameters = new ArrayList<>();
        String text = write(constant -> {
            parameters.add(constant.value());
            return prepared ? "?" : constant.literal();
        });
        return prepared ? Sql.prepared(text, parameters.toArray()) : Sql.text(text);
    }

    private String write(Function<Constant, String> constants) {
        StringJoiner text = new StringJoiner(separator);
        for (Object part : parts) {
            String written = switch (part) {
                case Piece piece -> piece.write(constants);
                case Constant constant -> constants.apply(constant);
                default -> part.toString();
            };
            if (!written.isEmpty()) {
                text.add(written);
            }
        }
        return text.toString();
    }

    /** Every tree that differs by one simplification, the widest first. */
    List<Piece> simplifications() {
        List<Piece> all = new ArrayList<>(simpler);
        for (int index = 0; index < parts.size(); index++) {
            if (parts.get(index) instanceof Piece child) {
                for (Piece replacement : child.simplifications()) {
                    List<Object> changed = new ArrayList<>(parts);
                    changed.set(index, replacement);
                    all.add(new Piece(separator, changed, simpler));
                }
            }
        }
        return all;
    }
}
