package io.shardgate.integration.random;

import java.util.List;

/** A view of the home keyspace. */
record View(Source source, Piece query) {
    static View ofTwoIntegers(String name, String query) {
        List<Source.Column> columns =
                List.of(new Source.Column("n", Family.INTEGER), new Source.Column("m", Family.INTEGER));
        return new View(new Source(Piece.format(name), columns, 25, false), Piece.format(query));
    }

    Piece creation() {
        return Piece.format("CREATE OR REPLACE VIEW %s AS %s", source.sql(), query);
    }

    boolean reads(Table table) {
        return query.text().contains(" " + table.sql() + " ");
    }
}
