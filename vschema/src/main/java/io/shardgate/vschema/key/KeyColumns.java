package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Input;
import java.util.Optional;

/** Chooses the {@link KeyColumn} for a column's type and the {@link Input} that a vindex function wants. */
final class KeyColumns {
    private KeyColumns() {}

    static KeyColumn of(ColumnType type, Input input) {
        if (input == Input.NOTHING) {
            return new IgnoredColumn();
        }
        boolean readsNumbers = input == Input.INTEGER || input == Input.NUMBER;
        KeyColumn column = switch (type.dataType()) {
            case "tinyint", "smallint", "mediumint", "int", "bigint" ->
                ExactColumn.ofInteger(type.integerBits(), type.unsigned(), readsNumbers);
            case "decimal" -> ExactColumn.ofDecimal(type, readsNumbers);
            case "year" -> new YearColumn(ExactColumn.ofInteger(16, true, readsNumbers));
            case "float", "double" -> new FloatingColumn(type);
            case "date", "datetime" ->
                new DateColumn(type.dataType().equals("datetime"), type.scale(), input == Input.DATE_TIME);
            case "timestamp" ->
                new UnusableColumn("a TIMESTAMP reads differently in each time zone. Make the column a DATETIME");
            case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> new BinaryColumn(type, input);
            case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" -> new TextColumn(type, input);
            case "enum", "set" -> new LabelColumn(type, input);
            case "time", "bit" -> new PrintedColumn(type.definition());
            default ->
                new UnusableColumn(
                        "equal values of this type can be spelt differently. Use an integer, string or date column");
        };
        return column instanceof UnusableColumn
                ? column
                : mismatch(column, input).<KeyColumn>map(UnusableColumn::new).orElse(column);
    }

    private static Optional<String> mismatch(KeyColumn column, Input input) {
        boolean date = column instanceof DateColumn;
        boolean number =
                column instanceof ExactColumn || column instanceof FloatingColumn || column instanceof YearColumn;
        if (input == Input.DATE_TIME && !date) {
            return Optional.of("its boundaries are dates. Use it on a DATE or DATETIME column");
        }
        if (input == Input.NUMBER && !number) {
            return Optional.of("its boundaries are numbers. Use it on a numeric column");
        }
        if (input == Input.INTEGER && (date || column instanceof PrintedColumn)) {
            return Optional.of("it takes only integers. Use xxhash");
        }
        return Optional.empty();
    }
}
