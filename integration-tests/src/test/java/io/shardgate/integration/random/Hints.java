package io.shardgate.integration.random;

import java.util.List;
import java.util.stream.Collectors;

/** Join hints and settings. Many can't apply, and none may change an answer. */
final class Hints {
    private Hints() {}

    static Piece comment(Dice dice, Scope scope) {
        return Piece.format(
                        "/*+ %s */",
                        Piece.join(
                                " ",
                                dice.several(
                                        1,
                                        3,
                                        () -> Piece.format(hint(dice, scope)).optional())))
                .optional();
    }

    static String settings(Dice dice) {
        return "SET auto_convert_join = %s, mapjoin_smalltable_size = %s, mapjoin_total_size = %s, ignore_mapjoin_hint = %s, skew_option = %s"
                .formatted(
                        dice.of("ON", "OFF"),
                        dice.of("DEFAULT", "0", "300", "5000"),
                        dice.of("DEFAULT", "0", "2000"),
                        dice.of("OFF", "OFF", "ON"),
                        dice.of("OFF", "NORMAL", "LAZY"));
    }

    private static String hint(Dice dice, Scope scope) {
        Scope.Input input = dice.of(scope.inputs());
        String alias = input.alias();
        String other = dice.of(scope.inputs()).alias();
        List<Source.Column> columns = input.source().columns();
        String key =
                columns.get(input.source().stored() ? dice.between(0, 1) : 0).name();
        String values = dice.of("(1)", "(1 2 NULL)", "((0)(1)(1))", "('1' 2.0)", "");
        return switch (dice.between(0, 11)) {
            case 0, 1 -> "MAPJOIN(" + alias + ")";
            case 2 -> dice.of("BROADCAST(" + alias + ")", "MAPJOIN(" + alias + ", " + other + ")");
            case 3, 4 -> "REDISTRIBUTE(" + alias + ")";
            case 5, 6 ->
                scope.inputs().stream().map(Scope.Input::alias).collect(Collectors.joining(" ", "REDISTRIBUTE(", ")"));
            case 7, 8 -> "REDISTRIBUTE(%s %s) skew(%s (%s) %s)".formatted(alias, other, alias, key, values);
            case 9 ->
                "skew(%s (%s) %s)"
                        .formatted(alias, dice.of(columns).name(), dice.of("('a' 'B')", "(1 0.25)", "(NULL)"));
            case 10 -> "skew((%s %s) (%s) %s)".formatted(alias, other, key, values);
            default ->
                dice.of(
                        "blockname(b" + alias + ")",
                        "BROADCAST(" + alias + "@sel$1)",
                        "skew(" + alias + ")",
                        "MAPJOIN(nothing)");
        };
    }
}
