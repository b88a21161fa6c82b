package io.shardgate.integration.random;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The inputs of a query block. {@code rows} roughly bounds how often its expressions are evaluated. */
record Scope(List<Input> inputs, double rows) {
    static final Scope NONE = new Scope(List.of(), 1);

    record Input(String alias, Source source) {
        Piece column(Source.Column column) {
            return Piece.format(alias + "." + column.name());
        }

        Piece key(Dice dice) {
            return column(source.columns().get(source.stored() ? dice.between(0, 1) : 0));
        }
    }

    static Scope of(Input input) {
        return new Scope(List.of(input), input.source().rows());
    }

    Scope with(Input input, double joinedRows) {
        return new Scope(Stream.concat(inputs.stream(), Stream.of(input)).toList(), joinedRows);
    }

    List<Piece> columns(Predicate<DataType> wanted) {
        return inputs.stream()
                .flatMap(input -> input.source().columns().stream()
                        .filter(column -> wanted.test(column.type()))
                        .map(input::column))
                .toList();
    }

    Piece key(Dice dice) {
        return dice.of(inputs).key(dice);
    }

    /** Columns that tell all rows apart, if there are such. */
    Optional<Piece> identity() {
        return inputs.stream().allMatch(input -> input.source().stored())
                ? Optional.of(Piece.join(
                        ", ",
                        inputs.stream().map(input -> input.alias() + ".id").toList()))
                : Optional.empty();
    }
}
