package io.shardgate.integration.random;

import java.util.List;

/**
 * Something that a FROM clause can name. Its first column is an integer, to join on.
 *
 * @param stored whether it is a table, whose column {@code id} is unique and whose second column is {@code k}
 */
record Source(Piece sql, List<Column> columns, double rows, boolean stored) {
    record Column(String name, DataType type) {
        Column(String name, Family family) {
            this(name, new DataType("", family, List.of()));
        }
    }
}
