package io.shardgate.integration.exchange;

import io.shardgate.integration.bed.Inserts;
import io.shardgate.integration.bed.Keyspace;
import java.util.List;

/** A keyspace whose tables are sharded by different keys, beside an unsharded one. */
final class Market {
    private static final String VSCHEMA = """
            sharded: true
            vindexes: {hash: {type: hash}, xxhash: {type: xxhash}}
            tables:
              buyer: {column_vindexes: [{column: id, name: hash}]}
              sale: {column_vindexes: [{column: buyer_id, name: hash}]}
              line: {column_vindexes: [{column: sale_id, name: xxhash}]}
              article: {column_vindexes: [{column: id, name: xxhash}]}
              region: {type: reference}
            """;
    private static final List<String> WORDS = List.of("'red pen'", "'blue ink'", "'green pen'", "'paper'", "NULL");

    private Market() {}

    static Keyspace keyspace(String name) {
        return Keyspace.sharded(name, 4, VSCHEMA)
                .with(
                        "CREATE TABLE buyer (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, region_id INT, sponsor_id INT)",
                        Inserts.numbered(
                                "buyer",
                                30,
                                id -> "'buyer %02d', %s, %s"
                                        .formatted(id, id % 7 == 0 ? "NULL" : id % 4, id == 1 ? "NULL" : id / 2)),
                        "CREATE TABLE sale (id INT NOT NULL, buyer_id INT NOT NULL, state ENUM('open', 'paid', 'lost') NOT NULL,"
                                + " total DECIMAL(8, 2), PRIMARY KEY (buyer_id, id))",
                        Inserts.numbered(
                                "sale",
                                80,
                                id -> "%d, %d, %s"
                                        .formatted(id % 25 + 1, id % 3 + 1, id % 9 == 0 ? "NULL" : id % 17 + ".25")),
                        "CREATE TABLE line (id INT NOT NULL, sale_id INT NOT NULL, article_id INT, quantity INT, PRIMARY KEY (sale_id, id))",
                        Inserts.numbered(
                                "line",
                                150,
                                id -> "%d, %s, %d".formatted(id % 70 + 5, id % 11 == 0 ? "NULL" : id % 14, id % 6)),
                        "CREATE TABLE article (id INT PRIMARY KEY, title VARCHAR(30), price DECIMAL(6, 2), FULLTEXT (title))",
                        Inserts.numbered(
                                "article", 12, id -> WORDS.get(id % WORDS.size()) + ", " + id * 3 % 10 + ".50"),
                        "CREATE TABLE region (id INT PRIMARY KEY, name VARCHAR(20))",
                        Inserts.numbered("region", 5, id -> "'region " + id + "'"));
    }
}
