package io.shardgate.integration.random;

import java.util.List;

/** A column's type, with the few values that it takes, so that duplicates and matches are common. */
record DataType(String sql, Family family, List<String> values) {
    private static final String WORDS = "'a'|'b'|'ab'|'c'|''|'1'|'2'|'zz'";
    private static final String VARIANTS = "'a'|'A'|'á'|'a '|'b'|'B'|'ab'|'Ab'|''|' '|'1'";
    private static final String QUARTERS = "0|1|2|-1.5|0.25|3|2.75|7";

    static final DataType DOCUMENT =
            of("JSON", Family.OPAQUE, "'[1, 2]'|'[]'|'[3, 3, null]'|'{\"a\": \"x\"}'|'[0]'|'null'");
    static final DataType PROSE = of("TEXT", Family.OPAQUE, "'apple pear'|'apple'|'plum pear'|'fig'");

    private static final List<DataType> OTHERS = List.of(
            of("INT", Family.INTEGER, "0|1|2|3|-1|5|7"),
            of("TINYINT", Family.INTEGER, "0|1|2|-128|127"),
            of("BIGINT", Family.WIDE, "1|2|3|-1|9007199254740993|9007199254740992"),
            of("BIGINT UNSIGNED", Family.WIDE, "0|1|2|4|18446744073709551615"),
            of("DECIMAL(8,2)", Family.DECIMAL, "0|1|2|-1.5|0.25|3.33|10.01"),
            of("DECIMAL(30,2)", Family.DECIMAL, "1|2|3|0.25|-0.07|99.99"),
            of("DOUBLE", Family.DOUBLE, QUARTERS),
            of("FLOAT", Family.DOUBLE, QUARTERS),
            of("DATE", Family.MOMENT, "'2024-01-01'|'2024-01-02'|'2024-02-29'|'1999-12-31'"),
            of(
                    "DATETIME(3)",
                    Family.MOMENT,
                    "'2024-01-01'|'2024-01-02'|'2024-01-01 10:00:00.125'|'2030-06-01 23:59:59'"),
            of("TIMESTAMP", Family.MOMENT, "'2024-01-01'|'2024-01-03'|'2024-01-01 10:00:00'"),
            of("VARBINARY(6)", Family.BYTES, "x'61'|x'41'|x'6100'|x''|x'ff27'|x'5c'"),
            of("ENUM('zz','b','a')", Family.OPAQUE, "'a'|'b'|'zz'"),
            of("SET('x','y')", Family.OPAQUE, "''|'x'|'x,y'"),
            of("TIME(1)", Family.OPAQUE, "'-838:00:00'|'00:00:00.5'|'12:00:00'"),
            of("BLOB", Family.OPAQUE, "x'00'|x'090a5c4e'|x'fffe'"),
            of("FLOAT", Family.OPAQUE, "1.1|16777217|-3.3e-20"),
            of("VARCHAR(9)", Family.OPAQUE, "'😀'|'it''s'|'\\\\N'|'a\\tb'|'NULL'"),
            DOCUMENT);

    static DataType any(Dice dice, String usualCollation) {
        return dice.percent(20) ? text(dice, usualCollation) : dice.of(OTHERS);
    }

    static DataType text(Dice dice, String usualCollation) {
        String collation =
                dice.percent(75) ? usualCollation : dice.of("utf8mb4_bin", "latin1_swedish_ci", "utf8mb3_general_ci");
        String sql = dice.of("VARCHAR(8)", "VARCHAR(40)", "CHAR(4)") + " COLLATE " + collation;
        return dice.percent(50) ? of(sql, Family.TEXT, WORDS) : of(sql, Family.LOOSE_TEXT, VARIANTS);
    }

    private static DataType of(String sql, Family family, String values) {
        return new DataType(sql, family, List.of(values.split("\\|")));
    }
}
