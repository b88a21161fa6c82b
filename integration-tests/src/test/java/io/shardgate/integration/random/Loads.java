package io.shardgate.integration.random;

import io.shardgate.integration.random.Table.Column;
import java.util.List;
import java.util.stream.Collectors;

/** Generates LOAD DATA LOCAL, with its file. */
final class Loads {
    static final String FILE = "rows.txt";

    private Loads() {}

    /** {@code shardsReadFiles} is their local_infile, without which the proxy takes only plain fields. */
    static Step load(Dice dice, Table table, boolean generatesIds, boolean shardsReadFiles) {
        Values values = new Values(dice);
        List<Column> columns = table.assignable().stream()
                .filter(column -> !(column.isNumbered() && generatesIds))
                .filter(column -> !column.hasDefault()
                        || column.name().equals("k")
                        || (column.family() != Family.OPAQUE && column.family() != Family.BYTES && dice.percent(80)))
                .toList();
        boolean commas = dice.percent(50);
        boolean header = dice.percent(15);
        boolean computes = shardsReadFiles && dice.percent(25);
        List<String> lines = dice.several(
                1,
                8,
                () -> columns.stream()
                        .map(column -> field(values.literal(column), commas))
                        .collect(Collectors.joining(commas ? "," : "\t", "", "\n")));
        Piece sql = Piece.words(
                "LOAD DATA LOCAL INFILE '" + FILE + "'",
                dice.of("", "IGNORE", "REPLACE"),
                "INTO TABLE " + table.sql(),
                dice.of("", "CHARACTER SET utf8mb4", "CHARACTER SET latin1"),
                commas ? "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"'" : "",
                header ? "IGNORE 1 LINES" : "",
                columns.stream()
                        .map(column -> computes && column.name().equals("k") ? "@field" : column.name())
                        .collect(Collectors.joining(", ", "(", ")")),
                computes ? "SET k = (@field + 1) MOD 9" : "");
        return new Step(Step.Kind.LOAD_DATA, sql, false, (header ? "names\n" : "") + String.join("", lines), "");
    }

    private static String field(String literal, boolean enclosed) {
        if (literal.equals("NULL")) {
            return "\\N";
        } else if (literal.startsWith("x'")) {
            return "a";
        } else if (!literal.startsWith("'")) {
            return literal;
        }
        return enclosed ? '"' + Values.unquoted(literal) + '"' : Values.unquoted(literal);
    }
}
