package io.shardgate.integration.random;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table that random statements write. Its first columns are always {@code id}, {@code k}, {@code s} and {@code u}.
 *
 * @param qualifier what precedes its name in a session of the home keyspace
 * @param keys the clauses that follow its columns
 */
record Table(String qualifier, String name, Layout layout, List<Column> columns, List<String> keys) {
    /** Where its rows are kept. */
    sealed interface Layout {
        /** {@code vindex} is the type of the primary vindex, and also its name. */
        record Sharded(String column, String vindex, List<Lookup> lookups) implements Layout {}

        /** Whole on each of the chosen shards. */
        enum Whole implements Layout {
            REFERENCE,
            /** In the unsharded keyspace, with a copy on every shard of the sharded one. */
            SOURCE,
            FIRST_SHARD,
            LAST_SHARD,
            TEMPORARY
        }
    }

    /** An owned lookup vindex on one column, whose entries are the rows of {@code table}. */
    record Lookup(String column, boolean unique, Table table) {}

    /**
     * @param extra its DEFAULT, AUTO_INCREMENT or AS clause
     * @param collides whether a change to it can make two rows equal in a unique key
     */
    record Column(String name, DataType type, boolean required, String extra, boolean collides) {
        static final String NUMBERED = "AUTO_INCREMENT";

        Family family() {
            return type.family();
        }

        boolean isGenerated() {
            return extra.startsWith("AS ");
        }

        boolean isNumbered() {
            return extra.equals(NUMBERED);
        }

        boolean hasDefault() {
            return !required || extra.startsWith("DEFAULT");
        }

        /** An expression that gives the column's value as a literal, with nothing lost. */
        String literal() {
            String type = this.type.sql();
            if (type.startsWith("VARBINARY") || type.equals("BLOB")) {
                return "IFNULL(CONCAT('x''', HEX(%s), ''''), 'NULL')".formatted(name);
            } else if (family().isNumber() || type.equals("FLOAT")) {
                return "IFNULL(%s%s, 'NULL')".formatted(name, type.equals("FLOAT") ? " + 0e0" : "");
            }
            return "CONVERT(QUOTE(%s) USING utf8mb4) COLLATE utf8mb4_bin".formatted(name);
        }

        private String definition() {
            return Piece.words(name, type.sql(), extra, required ? "NOT NULL" : "")
                    .text();
        }
    }

    String sql() {
        return qualifier + name;
    }

    String definition() {
        return Stream.concat(columns.stream().map(Column::definition), keys.stream())
                .collect(Collectors.joining(", ", "(", ")"));
    }

    Column column(String wanted) {
        return columns.stream()
                .filter(column -> column.name().equals(wanted))
                .findFirst()
                .orElseThrow();
    }

    Column id() {
        return columns.getFirst();
    }

    /** The columns that take values. */
    List<Column> assignable() {
        return columns.stream().filter(column -> !column.isGenerated()).toList();
    }

    /** Less often a unique one, as most changes to those fail. */
    Column toAssign(Dice dice) {
        Column column = dice.of(assignable());
        return column.collides() ? dice.of(assignable()) : column;
    }

    List<Lookup> lookups() {
        return layout instanceof Layout.Sharded sharded ? sharded.lookups() : List.of();
    }

    Source source() {
        return new Source(
                Piece.format(sql()),
                columns.stream()
                        .map(column -> new Source.Column(column.name(), column.type()))
                        .toList(),
                25,
                id().collides());
    }

    /** Another table with these columns and keys, which only its session reads. */
    Table named(String newQualifier, String newName) {
        return new Table(newQualifier, newName, Layout.Whole.TEMPORARY, columns, keys);
    }

    /** Each of {@code rows} is a list of literals, one for each assignable column. */
    String insert(List<String> rows) {
        return "INSERT INTO %s (%s) VALUES (%s)"
                .formatted(
                        sql(),
                        assignable().stream().map(Column::name).collect(Collectors.joining(", ")),
                        String.join("), (", rows));
    }
}
