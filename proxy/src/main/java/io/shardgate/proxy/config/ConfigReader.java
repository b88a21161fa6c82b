package io.shardgate.proxy.config;

import io.shardgate.proxy.mysql.client.PoolSettings;
import io.shardgate.proxy.mysql.server.Credential;
import io.shardgate.proxy.mysql.server.FrontendSettings;
import io.shardgate.routing.planner.exchange.JoinSettings;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads the file's settings and gives each its default. {@link TopologyReader} reads the keyspaces. */
final class ConfigReader {
    private static final int LISTEN_PORT = 15_306;
    private static final int ADMIN_PORT = 15_000;
    private static final int MOST = 1_000_000;
    private static final String[] USER_KEYS = {"password", "password_hash", "keyspaces", "read_only"};

    private final Values values;
    private final YamlMap root;

    ConfigReader(Path file, Map<String, String> environment) {
        values = new Values(file, environment);
        root = YamlNode.read(file)
                .fields(
                        "listen",
                        "admin",
                        "admin_hosts",
                        "slow_query_threshold",
                        "log",
                        "users",
                        "tls",
                        "clients",
                        "backend",
                        "pool",
                        "control",
                        "exchange",
                        "event_loops",
                        "plan_cache_size",
                        "no_scatter",
                        "max_replica_lag",
                        "drain_timeout",
                        "home",
                        "keyspaces",
                        "routing_rules");
    }

    Config read() {
        PoolSettings pool = pool();
        FrontendSettings frontend = frontend();
        TopologyReader reader = new TopologyReader(values, root);
        Logins logins = reader.logins();
        Topology topology = reader.topology(logins);
        return new Config(
                frontend,
                root.optional("admin")
                        .map(node -> values.address(node, ADMIN_PORT))
                        .orElse(null),
                root.list("admin_hosts").stream()
                        .map(host -> values.text(host).toLowerCase(Locale.ROOT))
                        .collect(Collectors.toUnmodifiableSet()),
                root.optional("slow_query_threshold")
                        .map(node -> values.duration(node, "slow_query_threshold", Duration.ofMillis(1)))
                        .orElse(null),
                log(),
                topology,
                reader.layout(topology),
                logins,
                pool,
                control(pool),
                exchange(),
                root.integer(
                        "event_loops", 1, 1024, Math.max(1, Runtime.getRuntime().availableProcessors() / 2)),
                root.integer("plan_cache_size", 1, MOST, 10_000),
                root.entries("users").stream()
                        .collect(Collectors.toUnmodifiableMap(YamlMap.Entry::name, user -> rights(user, topology))),
                root.bool("no_scatter", false),
                values.duration(root, "max_replica_lag", Duration.ofSeconds(10)),
                values.duration(root, "drain_timeout", Duration.ofSeconds(20)));
    }

    private LogSettings log() {
        YamlMap log = section("log", "format", "level", "levels");
        return new LogSettings(
                log.optional("format")
                        .map(node -> node.choice(LogSettings.Format.class))
                        .orElse(LogSettings.Format.TEXT),
                log.optional("level")
                        .map(node -> node.choice(LogSettings.Level.class))
                        .orElse(null),
                log.entries("levels").stream()
                        .collect(Collectors.toUnmodifiableMap(
                                YamlMap.Entry::name, logger -> logger.value().choice(LogSettings.Level.class))));
    }

    private static Rights rights(YamlMap.Entry user, Topology topology) {
        YamlMap fields = user.value().fields(USER_KEYS);
        Optional<YamlNode> limit = fields.written("keyspaces");
        Set<String> keyspaces = fields.list("keyspaces").stream()
                .map(name -> name.oneOf(topology.vschema().keyspaces().keySet()))
                .collect(Collectors.toUnmodifiableSet());
        if (limit.isPresent() && keyspaces.isEmpty()) {
            throw limit.get()
                    .error(
                            "the user '" + user.name() + "' has no keyspaces",
                            "List at least one, or leave the key out to allow all.");
        }
        return new Rights(limit.isPresent() ? keyspaces : null, fields.bool("read_only", false));
    }

    private FrontendSettings frontend() {
        FrontendSettings defaults = FrontendSettings.withDefaults(
                root.optional("listen")
                        .map(this::listener)
                        .orElseGet(() -> new InetSocketAddress(InetAddress.getLoopbackAddress(), LISTEN_PORT)),
                users());
        YamlMap clients = section(
                "clients",
                "max_connections",
                "max_packet",
                "login_timeout",
                "write_timeout",
                "max_prepared_statements",
                "max_cursor_size");
        return new FrontendSettings(
                defaults.address(),
                defaults.users(),
                root.optional("tls").map(this::tls).orElse(null),
                clients.integer("max_connections", 1, MOST, defaults.maxConnections()),
                (int) values.size(clients, "max_packet", 1, defaults.maxPacketBytes()),
                values.duration(clients, "login_timeout", defaults.loginTimeout()),
                values.duration(clients, "write_timeout", defaults.writeTimeout()),
                clients.integer("max_prepared_statements", 0, MOST, defaults.maxPreparedStatements()),
                values.size(clients, "max_cursor_size", 1024, defaults.maxCursorBytes()));
    }

    private InetSocketAddress listener(YamlNode node) {
        Address address = values.address(node, LISTEN_PORT);
        try {
            return new InetSocketAddress(InetAddress.getAllByName(address.host())[0], address.port());
        } catch (UnknownHostException e) {
            throw node.error("the host " + address.host() + " is unknown", "Name an address of this machine.");
        }
    }

    private Map<String, Credential> users() {
        Map<String, Credential> users = new HashMap<>();
        root.entries("users").forEach(user -> users.put(user.name(), credential(user)));
        if (users.isEmpty()) {
            throw root.written("users")
                    .orElse(root.node())
                    .error("there are no users, so nobody could log in", "Add 'users: {app: {password: ...}}'.");
        }
        return users;
    }

    private Credential credential(YamlMap.Entry user) {
        YamlMap fields = user.value().fields(USER_KEYS);
        Optional<YamlNode> password = fields.optional("password");
        if (password.isPresent() == fields.optional("password_hash").isPresent()) {
            throw user.key()
                    .error(
                            "the user '" + user.name() + "' needs either 'password' or 'password_hash'",
                            "Give exactly one of them, in quotes.");
        }
        return password.map(node -> Credential.ofPassword(values.text(node)))
                .orElseGet(() -> values.parse(
                        fields.required("password_hash"),
                        Credential::ofHash,
                        "Copy the account's authentication_string from mysql.user."));
    }

    private FrontendSettings.Tls tls(YamlNode node) {
        YamlMap tls = node.fields("certificate", "key", "required");
        return new FrontendSettings.Tls(
                values.certificates(tls.required("certificate")),
                values.readableFile(tls.required("key")),
                tls.bool("required", false));
    }

    private PoolSettings pool() {
        YamlMap pool = section(
                "pool",
                "size",
                "reserve",
                "idle_timeout",
                "max_lifetime",
                "connect_timeout",
                "acquire_timeout",
                "statement_cache_size");
        int size = pool.integer("size", 1, MOST, 64);
        return new PoolSettings(
                size,
                pool.integer("reserve", 0, size - 1, Math.min(size - 1, Math.ceilDiv(size, 8))),
                values.duration(pool, "idle_timeout", Duration.ofMinutes(1)),
                values.duration(pool, "max_lifetime", Duration.ofMinutes(30)),
                values.duration(pool, "connect_timeout", Duration.ofSeconds(5)),
                values.duration(pool, "acquire_timeout", Duration.ofSeconds(10)),
                values.duration(root.mapOrEmpty("control"), "silence_timeout", Duration.ofSeconds(10)),
                pool.integer("statement_cache_size", 1, MOST, 64));
    }

    private Config.Control control(PoolSettings pool) {
        YamlMap control = section(
                "control",
                "pool_size",
                "query_timeout",
                "schema_refresh",
                "commit_timeout",
                "takeover_after",
                "silence_timeout",
                "sweep_interval");
        return new Config.Control(
                control.integer("pool_size", 1, 1024, 4),
                pool.connectTimeout(),
                values.duration(control, "query_timeout", Duration.ofSeconds(15)),
                values.duration(control, "schema_refresh", Duration.ofSeconds(1)),
                values.duration(control, "commit_timeout", Duration.ofSeconds(30)),
                values.duration(control, "takeover_after", Duration.ofSeconds(5)),
                pool.silenceTimeout(),
                values.duration(control, "sweep_interval", Duration.ofSeconds(10)));
    }

    private Config.Exchange exchange() {
        YamlMap exchange = section(
                "exchange",
                "max_size",
                "auto_convert_join",
                "mapjoin_smalltable_size",
                "mapjoin_total_size",
                "ignore_mapjoin_hint",
                "skew_option");
        JoinSettings defaults = JoinSettings.DEFAULT;
        return new Config.Exchange(
                values.size(exchange, "max_size", MOST, 10L << 30),
                new JoinSettings(
                        exchange.bool("auto_convert_join", defaults.autoConvertJoin()),
                        values.size(exchange, "mapjoin_smalltable_size", 1024, defaults.smallTableBytes()),
                        values.size(exchange, "mapjoin_total_size", 1024, defaults.totalBytes()),
                        exchange.bool("ignore_mapjoin_hint", defaults.ignoreMapjoinHint()),
                        exchange.optional("skew_option")
                                .map(node -> values.parse(node, ConfigReader::skewOption, "Write off, normal or lazy."))
                                .orElse(defaults.skew()),
                        true));
    }

    private static JoinSettings.SkewOption skewOption(String text) {
        return Arrays.stream(JoinSettings.SkewOption.values())
                .filter(option -> option.name().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("'skew_option' cannot be '" + text + "'"));
    }

    private YamlMap section(String name, String... keys) {
        return root.mapOrEmpty(name).node().fields(keys);
    }
}
