package io.shardgate.proxy.app.demo;

import static io.shardgate.proxy.app.demo.LocalMysql.HOST;
import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.cluster.jdbc.SqlScript;
import io.shardgate.proxy.config.Address;
import io.shardgate.proxy.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Two servers, four shards, the proxy, and a shop loaded through it. */
public final class Demo {
    private static final int ADMIN_PORT = 15_000;
    private static final List<String> SERVER_FLAGS =
            List.of("--skip-log-bin", "--max-connections=1000", "--default-time-zone=+00:00");

    private final Scratch scratch;
    private final String rootPassword = UUID.randomUUID().toString();

    private Demo(Scratch scratch) {
        this.scratch = scratch;
    }

    /** Runs until the JVM is told to exit. {@code directory} holds demo.yaml and shop.sql. */
    public static void run(Path directory, int port) throws IOException, InterruptedException {
        int freePort = requireFree(port);
        try (Scratch scratch = new Scratch()) {
            new Demo(scratch).open(directory, freePort);
            Thread.currentThread().join();
        } catch (IOException | RuntimeException e) {
            if (!Scratch.exiting()) {
                throw e;
            }
        }
    }

    private void open(Path directory, int port) throws IOException, InterruptedException {
        Optional<MysqlInstallation> installation = MysqlInstallation.findOrInstall();
        System.out.println("Starting two MySQL servers "
                + installation.map(found -> "from " + found.server()).orElse("in Docker"));
        FutureTask<Address> second = new FutureTask<>(() -> startServer(installation));
        Thread.startVirtualThread(second);
        Map<String, String> variables = Map.of(
                "LISTEN",
                HOST + ":" + port,
                "ADMIN",
                HOST + ":" + adminPort(),
                "SERVER_1",
                startServer(installation).toString(),
                "SERVER_2",
                await(second).toString(),
                "MYSQL_PASSWORD",
                rootPassword);

        Config config = Config.load(directory.resolve("demo.yaml"), variables);
        Map<String, String> onAnyPort = new HashMap<>(variables);
        onAnyPort.put("LISTEN", HOST + ":0");
        List<String> statements = new ArrayList<>(List.of("USE shop"));
        statements.addAll(
                List.of(Files.readString(directory.resolve("shop.sql")).strip().split(";(\\R|$)")));
        Proxy proxy = Proxy.startAfter(
                loader -> SqlScript.run(loader, "demo", "demo", statements),
                Config.load(directory.resolve("demo.yaml"), onAnyPort).frontend(),
                config);
        scratch.onClose(proxy::close);

        String client = installation
                .map(MysqlInstallation::client)
                .filter(bundled -> Files.exists(bundled)
                        && MysqlInstallation.onPath("mysql").isEmpty())
                .map(Path::toString)
                .orElse("mysql");
        printWelcome(client, port, requireNonNull(config.admin()));
    }

    private static void printWelcome(String client, int port, Address admin) {
        System.out.printf("""

                The shop is open: four shards on two MySQL servers. Connect with

                  %s -h %s -P %d -u demo -pdemo shop

                and try

                  SHOW VITESS_SHARDS;
                  SELECT * FROM customers WHERE customer_id = 7;
                  VEXPLAIN SELECT * FROM customers WHERE customer_id IN (1, 2, 7);
                  SELECT c.name, o.order_date, o.total FROM customers c JOIN orders o USING (customer_id) ORDER BY o.total DESC LIMIT 5;
                  SELECT p.name, i.quantity FROM order_items i JOIN products p USING (product_id) WHERE i.customer_id = 7;
                  SELECT COUNT(*), SUM(total) FROM orders;
                  VEXPLAIN SELECT * FROM `order` WHERE order_id BETWEEN 200 AND 300;
                  SELECT * FROM order IGNORE VINDEX (range_order_id) WHERE order_date = '2021-01-01';
                  SELECT * FROM user USE VINDEX (hash_user_id, secondary_vindex) WHERE user_id = 123;
                  VEXPLAIN QUERIES SELECT * FROM user WHERE email = 'mei@example.com';

                The status page is at http://%s/
                Ctrl-C stops everything and deletes the data.
                """, client, HOST, port, admin);
    }

    private Address startServer(Optional<MysqlInstallation> installation) throws IOException, InterruptedException {
        if (installation.isEmpty()) {
            return DockerMysql.start(scratch, rootPassword, SERVER_FLAGS);
        }
        LocalMysql server = LocalMysql.start(installation.get(), SERVER_FLAGS);
        scratch.onClose(server::close);
        Address address = new Address(HOST, server.port());
        SqlScript.run(address, "root", "", List.of("SET PASSWORD = '" + rootPassword + "'"));
        return address;
    }

    private static Address await(FutureTask<Address> server) throws IOException, InterruptedException {
        try {
            return server.get();
        } catch (ExecutionException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    /** The default admin port, or any free port if that is taken, as by another demo. */
    private static int adminPort() throws IOException {
        try {
            return LocalMysql.tryPort(ADMIN_PORT);
        } catch (IOException taken) {
            return LocalMysql.freePort();
        }
    }

    /** Checks the port up front, so that a conflict is reported before the slow steps. */
    private static int requireFree(int port) throws IOException {
        try {
            return LocalMysql.tryPort(port);
        } catch (IOException | IllegalArgumentException e) {
            throw new IOException(
                    "can't listen on " + HOST + ":" + port + ": " + e.getMessage()
                            + ". Choose another port with --port.",
                    e);
        }
    }
}
