package io.shardgate.integration.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.LocalServers;
import io.shardgate.integration.rig.Program;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What {@code ./benchmark features} times, on the {@link Shop}. */
final class Features {
    private static final String PAYLOAD = "A line of the usual length, as an application would log it: ";

    private final Random random = new Random(1);
    private long lastNumber = System.currentTimeMillis() * 1000;

    /** Each through the text protocol, and then prepared where it can be. */
    List<Feature> all() {
        Stream<Feature> inBothProtocols =
                Stream.of(reads(), joins(), writes(), streams()).flatMap(List::stream);
        return Stream.concat(
                        inBothProtocols.flatMap(feature -> Stream.of(feature, feature.asPrepared())),
                        Stream.of(
                                feature("connect", 1, Features::connect),
                                feature("LOAD DATA of 10,000", 10_000, client -> client.load("event", events(10_000))),
                                feature("mysqldump", 0, Features::dump)))
                .toList();
    }

    private List<Feature> reads() {
        return List.of(
                byCustomer("point read", 1, "SELECT * FROM customer WHERE id = ?"),
                feature(
                        "plan cache miss",
                        1,
                        client -> client.runOnce("SELECT name AS n" + ++lastNumber
                                + ", balance FROM customer WHERE id = " + customer())),
                list("IN of 10", 10),
                list("IN of 10,000", 10_000),
                feature(
                        "lookup read",
                        1,
                        client -> client.run(
                                "SELECT * FROM subscriber WHERE email = ?",
                                Shop.email(random.nextInt(Shop.SUBSCRIBERS) + 1))),
                byCustomer("scatter read", Shop.PURCHASES_EACH, "SELECT * FROM purchase WHERE customer_id = ?"),
                byCustomer("COUNT and SUM", 1, "SELECT COUNT(*), SUM(amount) FROM purchase WHERE customer_id = ?"),
                byCustomer("MAX and AVG", 1, "SELECT MAX(placed), AVG(amount) FROM purchase WHERE customer_id = ?"),
                feature(
                        "GROUP BY",
                        10,
                        client -> client.run(
                                "SELECT category, COUNT(*), MAX(price) FROM product WHERE price > ? GROUP BY category",
                                random.nextInt(100))),
                byCustomer("top-N", 5, "SELECT * FROM purchase WHERE customer_id = ? ORDER BY placed DESC LIMIT 5"));
    }

    private List<Feature> joins() {
        return List.of(
                byCustomer(
                        "join of 1 row",
                        1,
                        "SELECT p.amount, c.name FROM purchase p JOIN customer c ON c.id = p.customer_id WHERE p.id = ?"),
                byCustomer("join of 10 rows", Shop.PURCHASES_EACH, """
                        SELECT p.placed, d.name, d.price FROM purchase p JOIN product d ON d.id = p.product_id
                        WHERE p.customer_id = ? ORDER BY p.placed"""),
                feature("join of 10,000 rows", 10, client -> {
                    int first = random.nextInt(Shop.CUSTOMERS - 1_000) + 1;
                    return client.run("""
                            SELECT d.category, SUM(p.amount) FROM purchase p JOIN product d ON d.id = p.product_id
                            WHERE p.customer_id BETWEEN ? AND ? GROUP BY d.category""", first, first + 999);
                }));
    }

    private List<Feature> writes() {
        return List.of(
                insert("INSERT of 1", 1),
                feature(
                        "AUTO_INCREMENT INSERT",
                        1,
                        client -> client.run("INSERT INTO message (body) VALUES (?)", PAYLOAD)),
                insert("INSERT of 1,000", 1_000),
                feature("transfer", 2, this::transfer));
    }

    private static List<Feature> streams() {
        return List.of(
                feature("million rows", Shop.PURCHASES, client -> client.stream("SELECT * FROM purchase")),
                feature(
                        "million rows in order",
                        Shop.PURCHASES,
                        client -> client.stream("SELECT * FROM purchase ORDER BY id")));
    }

    private static Feature feature(String name, long rows, Feature.Action action) {
        return new Feature(name, false, rows, action);
    }

    private Feature byCustomer(String name, long rows, String sql) {
        return feature(name, rows, client -> client.run(sql, customer()));
    }

    private int customer() {
        return random.nextInt(Shop.CUSTOMERS) + 1;
    }

    private Feature list(String name, int size) {
        String sql = "SELECT id, name FROM customer WHERE id IN (" + "?,".repeat(size - 1) + "?)";
        int spacing = Shop.CUSTOMERS / size;
        return feature(
                name,
                size,
                client -> client.run(
                        sql,
                        IntStream.range(0, size)
                                .mapToObj(index -> index * spacing + random.nextInt(spacing) + 1)
                                .toArray()));
    }

    private Feature insert(String name, int rows) {
        String sql = "INSERT INTO event VALUES " + "(?,?,?),".repeat(rows - 1) + "(?,?,?)";
        return feature(
                name,
                rows,
                client -> client.run(
                        sql,
                        Stream.generate(this::event)
                                .limit(rows)
                                .flatMap(List::stream)
                                .toArray()));
    }

    private List<Object> event() {
        return List.of(++lastNumber, random.nextInt(20), PAYLOAD + lastNumber);
    }

    private byte[] events(int rows) {
        return Stream.generate(this::event)
                .limit(rows)
                .map(event -> event.get(0) + "\t" + event.get(1) + "\t" + event.get(2) + "\n")
                .collect(Collectors.joining())
                .getBytes(UTF_8);
    }

    /** Between two random customers, who are on different shards at least half of the time. */
    private long transfer(Client client) throws SQLException {
        String change = "UPDATE customer SET balance = balance + ? WHERE id = ?";
        client.execute("BEGIN");
        long changed = client.run(change, -1, customer()) + client.run(change, 1, customer());
        client.execute("COMMIT");
        return changed;
    }

    private static long connect(Client client) throws SQLException {
        try (Client another = new Client(client.target(), false)) {
            return another.run("SELECT 1");
        }
    }

    private static long dump(Client client) {
        Endpoint endpoint = client.target().endpoint();
        Program.run(
                        List.of(
                                LocalServers.installation()
                                        .client()
                                        .resolveSibling("mysqldump")
                                        .toString(),
                                "--no-defaults",
                                "--host=" + endpoint.host(),
                                "--port=" + endpoint.port(),
                                "--user=" + endpoint.user(),
                                "--password=" + endpoint.password(),
                                "--get-server-public-key",
                                "--single-transaction",
                                "--result-file=/dev/null",
                                client.target().database(),
                                "customer",
                                "product",
                                "purchase"),
                        Duration.ofMinutes(10))
                .successText();
        return 0;
    }
}
