package io.shardgate.integration.bed;

import io.shardgate.integration.rig.ConfigFile;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.integration.rig.Launcher;
import io.shardgate.integration.rig.Program;
import io.shardgate.integration.rig.Resources;
import io.shardgate.integration.server.MysqlServer;
import io.shardgate.integration.server.SharedServers;
import io.shardgate.proxy.app.Proxy;
import io.shardgate.proxy.config.Config;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * A test class's keyspaces: sharded behind a proxy, and whole on the reference server. Register it as a static
 * extension. Each {@link Twin} parameter of a test is then a new pair of sessions in the first keyspace.
 */
public final class Cluster implements BeforeAllCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
    /** Keeps Connector/J from changing the sql_mode, emulating a failed prepare, or reinterpreting values. */
    private static final List<String> FAITHFUL_OPTIONS = List.of(
            "useServerPrepStmts=true",
            "emulateUnsupportedPstmts=false",
            "jdbcCompliantTruncation=false",
            "useAffectedRows=true",
            "tinyInt1isBit=false",
            "yearIsDateType=false");

    private final List<Keyspace> keyspaces;
    private final Map<String, Object> settings = new LinkedHashMap<>();
    private final List<Shard> shards = new ArrayList<>();
    private final List<Twin> openTwins = new ArrayList<>();
    private final List<Proxy> proxies = new ArrayList<>();
    private final Resources resources = new Resources();
    private boolean sessionsKeepState;
    private Supplier<List<MysqlServer>> ownServers;
    private String[] javaOptions;
    private List<MysqlServer> shardServers;
    private Endpoint reference;
    private Endpoint proxy;

    private Cluster(List<Keyspace> keyspaces) {
        this.keyspaces = keyspaces;
    }

    public static Cluster of(Keyspace... keyspaces) {
        return new Cluster(List.of(keyspaces));
    }

    /** Sets a config key by its dotted path. */
    public Cluster set(String path, Object value) {
        settings.put(path, value);
        return this;
    }

    /** Runs the proxy through the launcher rather than in this JVM. */
    public Cluster asProcess(String... options) {
        javaOptions = options;
        return this;
    }

    /** Puts the shards on servers that tests may kill or reconfigure. The cluster closes them. */
    public Cluster onOwnServers(Supplier<List<MysqlServer>> start) {
        ownServers = start;
        return this;
    }

    /** For tests that end with temporary tables or locks of their own, which keep connections until the session ends. */
    public Cluster withSessionState() {
        sessionsKeepState = true;
        return this;
    }

    List<String> leftovers() {
        return Leftovers.find(proxies, shardServers);
    }

    public Endpoint proxy() {
        return proxy;
    }

    public Endpoint reference() {
        return reference;
    }

    public List<MysqlServer> shardServers() {
        return shardServers;
    }

    /** A keyspace's shards, in the order in which it names them. */
    public List<Shard> shards(String keyspace) {
        return shards.stream()
                .filter(shard -> shard.keyspace().equals(keyspace))
                .toList();
    }

    /** The sorted names of the shards on which a query, run directly, finds a row. */
    public List<String> shardsWithRows(String keyspace, String sql) {
        return shards(keyspace).stream()
                .filter(shard -> !shard.column(sql).isEmpty())
                .map(Shard::name)
                .sorted()
                .toList();
    }

    /** Opens a pair of sessions, which ends with the test. Options are Connector/J's, as {@code name=value}. */
    public Twin twin(String database, String... options) {
        String[] all =
                Stream.concat(FAITHFUL_OPTIONS.stream(), Stream.of(options)).toArray(String[]::new);
        try {
            Twin twin = new Twin(proxy.connect(database, all), reference.connect(database, all));
            openTwins.add(twin);
            return twin;
        } catch (SQLException e) {
            throw new AssertionError("Can't connect to '" + database + "'", e);
        }
    }

    /** This cluster's config with a new port, to adjust and pass to {@link #startProxy} or {@link #launchProxy}. */
    public ConfigFile config() {
        ConfigFile config = new ConfigFile(shardServers.getFirst().endpoint());
        keyspaces.forEach(keyspace -> config.setVschema(keyspace.name(), keyspace.vschema()));
        shards.forEach(shard ->
                config.addShard(shard.keyspace(), shard.name(), shard.server().endpoint(), shard.database()));
        settings.forEach(config::set);
        return config;
    }

    /** Starts a further proxy in this JVM, which runs until the class's last test has ended. */
    public Endpoint startProxy(ConfigFile config) {
        proxies.add(resources.add(Proxy.start(Config.load(config.write()))));
        return config.listener();
    }

    /** Starts a further proxy through the launcher, for a test to signal or kill. */
    public Program launchProxy(ConfigFile config, String... options) {
        return resources.add(Launcher.serve(config, options));
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        SharedServers shared = SharedServers.of(context);
        reference = shared.reference().endpoint();
        shardServers = ownServers == null ? shared.shardServers() : startOwnServers();
        keyspaces.forEach(this::placeShards);
        if (ownServers == null) {
            resources.add(this::dropShardDatabases);
        }
        ConfigFile config = config();
        proxy = config.listener();
        if (javaOptions == null) {
            startProxy(config);
        } else {
            launchProxy(config, javaOptions);
        }
        keyspaces.forEach(this::setUp);
    }

    /** Checks while the sessions are still open, because closing them would hide what their statements left. */
    @Override
    public void afterEach(ExtensionContext context) throws SQLException {
        try {
            if (context.getExecutionException().isPresent()) {
                return;
            }
            if (sessionsKeepState) {
                Leftovers.assertNoTransactions(shardServers);
                closeTwins();
            }
            Leftovers.assertNone(proxies, shardServers);
        } finally {
            closeTwins();
        }
    }

    @Override
    public void afterAll(ExtensionContext context) {
        resources.close();
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Twin.class;
    }

    @Override
    public Twin resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return twin(keyspaces.getFirst().name());
    }

    private void closeTwins() throws SQLException {
        for (Twin twin : openTwins) {
            twin.close();
        }
        openTwins.clear();
    }

    private List<MysqlServer> startOwnServers() {
        return ownServers.get().stream().map(resources::add).toList();
    }

    /** Deals shards round the servers, so that some share a server and some don't. The proxy creates the databases. */
    private void placeShards(Keyspace keyspace) {
        for (int i = 0; i < keyspace.shards().size(); i++) {
            MysqlServer server = shardServers.get(shards.size() % shardServers.size());
            shards.add(new Shard(keyspace.name(), keyspace.shards().get(i), server, keyspace.name() + "_" + i));
        }
    }

    private void setUp(Keyspace keyspace) {
        reference.execute("", "CREATE DATABASE " + keyspace.name());
        resources.add(() -> drop(reference, keyspace.name()));
        String[] statements = keyspace.setUp().toArray(String[]::new);
        reference.execute(keyspace.name(), statements);
        proxy.execute(keyspace.name(), statements);
    }

    private void dropShardDatabases() {
        shards.forEach(shard -> drop(shard.server().endpoint(), shard.database()));
        shardServers.forEach(server -> drop(server.endpoint(), "_shardgate"));
    }

    private static void drop(Endpoint server, String database) {
        server.execute("", "SET lock_wait_timeout = 20", "DROP DATABASE IF EXISTS " + database);
    }
}
