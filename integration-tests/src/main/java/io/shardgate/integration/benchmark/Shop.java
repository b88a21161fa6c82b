package io.shardgate.integration.benchmark;

import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The tables that features are timed on. Each is sharded by its own id, so that joins cross shards. */
final class Shop {
    static final int CUSTOMERS = 100_000;
    static final int PRODUCTS = 1_000;
    static final int PURCHASES = 1_000_000;
    static final int PURCHASES_EACH = PURCHASES / CUSTOMERS;
    static final int SUBSCRIBERS = 10_000;
    static final String VSCHEMA = """
            sharded: true
            vindexes:
              by_id: {type: xxhash}
              by_text: {type: unicode_loose_xxhash}
              by_email:
                type: consistent_lookup_unique
                owner: subscriber
                params: {table: subscriber_email, from: email, to: keyspace_id}
            tables:
              customer: {column_vindexes: [{column: id, name: by_id}]}
              product: {column_vindexes: [{column: id, name: by_id}]}
              purchase: {column_vindexes: [{column: id, name: by_id}]}
              event: {column_vindexes: [{column: id, name: by_id}]}
              message: {column_vindexes: [{column: id, name: by_id}]}
              subscriber: {column_vindexes: [{column: id, name: by_id}, {column: email, name: by_email}]}
              subscriber_email: {column_vindexes: [{column: email, name: by_text}]}
            """;

    private static final int ROWS_PER_INSERT = 1_000;
    private static final LocalDateTime OPENING = LocalDateTime.of(2020, 1, 1, 0, 0);

    private Shop() {}

    static void load(Target target) {
        target.endpoint()
                .execute(
                        target.database(),
                        "CREATE TABLE customer (id INT PRIMARY KEY, name VARCHAR(40), country CHAR(2), balance BIGINT)",
                        "CREATE TABLE product (id INT PRIMARY KEY, name VARCHAR(40), category INT, price DECIMAL(8, 2))",
                        """
                CREATE TABLE purchase (id INT PRIMARY KEY, customer_id INT, product_id INT, amount DECIMAL(10, 2),
                  placed DATETIME, note VARCHAR(60), KEY (customer_id))""",
                        "CREATE TABLE event (id BIGINT PRIMARY KEY, kind INT, payload VARCHAR(100))",
                        "CREATE TABLE message (id BIGINT AUTO_INCREMENT PRIMARY KEY, body VARCHAR(100))",
                        "CREATE TABLE subscriber_email (email VARCHAR(60) PRIMARY KEY, keyspace_id VARBINARY(8) NOT NULL)",
                        "CREATE TABLE subscriber (id INT PRIMARY KEY, email VARCHAR(60) UNIQUE, name VARCHAR(40))");
        try (Client client = new Client(target, false)) {
            fill(
                    client,
                    "customer",
                    CUSTOMERS,
                    id -> "'Customer " + id + "','" + "NOPEJPKE".substring(id % 4 * 2, id % 4 * 2 + 2) + "',0");
            fill(client, "product", PRODUCTS, id -> "'Product " + id + "'," + id % 10 + "," + id % 500 + ".99");
            fill(client, "subscriber", SUBSCRIBERS, id -> "'" + email(id) + "','Subscriber " + id + "'");
            fill(
                    client,
                    "purchase",
                    PURCHASES,
                    id -> (id % CUSTOMERS + 1) + "," + (id / 7 % PRODUCTS + 1) + "," + id % 997 + ".50,'"
                            + OPENING.plusMinutes(id) + "','Leave parcel " + id + " with the neighbours'");
            client.execute("ANALYZE TABLE customer, product, purchase, subscriber");
        } catch (SQLException e) {
            throw new IllegalStateException("Loading " + target.name() + ": " + e.getMessage(), e);
        }
    }

    static String email(int subscriber) {
        return "reader" + subscriber + "@example.com";
    }

    private static void fill(Client client, String table, int rows, IntFunction<String> afterId) throws SQLException {
        for (int first = 1; first <= rows; first += ROWS_PER_INSERT) {
            client.execute(IntStream.range(first, first + ROWS_PER_INSERT)
                    .mapToObj(id -> "(" + id + "," + afterId.apply(id) + ")")
                    .collect(Collectors.joining(",", "INSERT INTO " + table + " VALUES ", "")));
        }
    }
}
