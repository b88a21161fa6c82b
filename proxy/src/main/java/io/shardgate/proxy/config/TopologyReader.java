package io.shardgate.proxy.config;

import io.shardgate.proxy.mysql.client.BackendTls;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.load.VSchemaLoader;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import io.shardgate.vschema.yaml.YamlTree;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the keyspaces: their vschemas, and the servers and databases of their shards. */
final class TopologyReader {
    private static final int MYSQL_PORT = 3306;
    private static final String[] BACKEND_KEYS = {"user", "password", "tls", "server_public_key"};
    private static final Set<String> RESERVED =
            Set.of("mysql", "sys", "information_schema", "performance_schema", Topology.OWN_DATABASE);
    /** Clients write {@code keyspace:shard} and {@code keyspace@replica}, and routing rules {@code keyspace.table}. */
    private static final Pattern KEYSPACE_NAME = Pattern.compile("[\\p{L}\\p{N}_$-]{1,64}");

    private static final Pattern DATABASE_NAME = Pattern.compile("[\\x{20}-\\x{FFFF}]{1,64}(?<! )");

    private final Values values;
    private final Map<String, Shard> shardOfDatabase = new HashMap<>();

    private final YamlMap root;
    private final VSchema vschema;
    private final Map<Shard, YamlMap> shards = new LinkedHashMap<>();

    /** The vschemas and routing rules by their path of keys, in place of the files that hold them. */
    private final Map<List<String>, YamlNode> documents = new LinkedHashMap<>();

    TopologyReader(Values values, YamlMap root) {
        this.values = values;
        this.root = root;
        YamlMap keyspaces = root.required("keyspaces").map();
        if (keyspaces.entries().isEmpty()) {
            throw keyspaces.node().error("there are no keyspaces", "Add one, with its 'vschema' and 'shards'.");
        }
        VSchemaLoader loader = new VSchemaLoader();
        keyspaces.entries().forEach(keyspace -> addKeyspace(loader, keyspace));
        root.optional("routing_rules").ifPresent(rules -> loader.addRoutingRules(document(rules, "routing_rules")));
        vschema = loader.load();
        for (Keyspace keyspace : vschema.keyspaces().values()) {
            List<YamlMap.Entry> written =
                    fields(keyspaces.required(keyspace.name())).entries("shards");
            for (Shard shard : keyspace.shards()) {
                YamlMap.Entry entry = Lists.find(
                                written, candidate -> candidate.name().equalsIgnoreCase(shard.name()))
                        .orElseThrow();
                shards.put(shard, entry.value().fields("primary", "database", "replicas", "backend"));
            }
        }
    }

    Logins logins() {
        YamlMap shared = root.required("backend").fields(BACKEND_KEYS);
        Map<Shard, Logins.Login> byShard = new LinkedHashMap<>();
        Map<Address, Logins.Login> byAddress = new HashMap<>();
        shards.forEach((shard, fields) -> {
            Logins.Login login = login(fields.mapOrEmpty("backend").node().fields(BACKEND_KEYS), shared);
            byShard.put(shard, login);
            Stream.concat(Stream.of(fields.required("primary")), fields.list("replicas").stream())
                    .forEach(server -> byAddress.putIfAbsent(address(server), login));
        });
        boolean complete = shared.optional("user").isPresent()
                && shared.optional("password").isPresent();
        return new Logins(
                byShard,
                byAddress,
                complete ? login(shared, shared) : byShard.values().iterator().next());
    }

    Topology topology(Logins logins) {
        Map<Shard, Topology.Location> locations = new LinkedHashMap<>();
        shards.forEach((shard, fields) -> locations.put(shard, location(shard, fields, logins)));
        return new Topology(vschema, locations);
    }

    Layout layout(Topology topology) {
        YamlTree home = root.optional("home").map(node -> scalar(address(node))).orElse(null);
        YamlTree tree = new YamlTree.Mapping(Map.of()).with(List.of("home"), home);
        for (YamlMap.Entry keyspace : root.entries("keyspaces")) {
            for (Shard shard : vschema.keyspace(keyspace.name()).orElseThrow().shards()) {
                tree = tree.with(Layout.pathOf(shard), treeOf(topology.location(shard)));
            }
        }
        for (Map.Entry<List<String>, YamlNode> document : documents.entrySet()) {
            tree = tree.with(document.getKey(), document.getValue().toTree());
        }
        return new Layout(tree);
    }

    private static YamlTree treeOf(Topology.Location location) {
        Map<String, YamlTree> fields = new LinkedHashMap<>();
        fields.put("primary", scalar(location.primary().address()));
        fields.put("database", scalar(location.database().replace("${", "$${")));
        if (!location.replicas().isEmpty()) {
            fields.put(
                    "replicas",
                    new YamlTree.Sequence(Lists.map(location.replicas(), replica -> scalar(replica.address()))));
        }
        return new YamlTree.Mapping(fields);
    }

    private static YamlTree scalar(Object value) {
        return new YamlTree.Scalar(value.toString());
    }

    private YamlNode document(YamlNode node, String... path) {
        return documents.computeIfAbsent(List.of(path), unread -> VSchemaLoader.contentOf(node));
    }

    private Address address(YamlNode node) {
        return values.address(node, MYSQL_PORT);
    }

    private static YamlMap fields(YamlNode keyspace) {
        return keyspace.fields("vschema", "shards");
    }

    private void addKeyspace(VSchemaLoader loader, YamlMap.Entry keyspace) {
        String name = keyspace.name();
        if (!KEYSPACE_NAME.matcher(name).matches()) {
            throw keyspace.key()
                    .error("'" + name + "' cannot name a keyspace", "Use up to 64 letters, digits, '_', '$' and '-'.");
        }
        requireUnreserved(name, keyspace.key());
        YamlMap fields = fields(keyspace.value());
        List<YamlNode> shardNames = Lists.map(fields.entries("shards"), YamlMap.Entry::key);
        if (shardNames.isEmpty()) {
            throw keyspace.key()
                    .error(
                            "the keyspace '" + name + "' has no shards",
                            "Add 'shards: {0: {primary: host:port, database: name}}'.");
        }
        loader.addKeyspace(
                name,
                fields.optional("vschema")
                        .map(node -> document(node, "keyspaces", name, "vschema"))
                        .orElse(null),
                shardNames);
    }

    private Topology.Location location(Shard shard, YamlMap fields, Logins logins) {
        Server primary = logins.server(shard, address(fields.required("primary")));
        YamlNode databaseNode = fields.required("database");
        String database = values.text(databaseNode);
        if (!DATABASE_NAME.matcher(database).matches()) {
            throw databaseNode.error(
                    "'" + database + "' cannot name a database", "Use 1 to 64 characters, not ending in a space.");
        }
        requireUnreserved(database, databaseNode);
        // Some servers ignore the case of database names.
        Shard other = shardOfDatabase.putIfAbsent(primary.address() + " " + database.toLowerCase(Locale.ROOT), shard);
        if (other != null) {
            throw databaseNode.error(
                    "shards " + other + " and " + shard + " both use the database " + database + " on "
                            + primary.address(),
                    "Give each shard its own database.");
        }
        List<Server> replicas = Lists.map(fields.list("replicas"), replica -> logins.server(shard, address(replica)));
        return new Topology.Location(primary, database, replicas);
    }

    private Logins.Login login(YamlMap own, YamlMap shared) {
        Function<String, Optional<YamlNode>> setting = key -> own.optional(key).or(() -> shared.optional(key));
        return new Logins.Login(
                values.text(own.optional("user").orElseGet(() -> shared.required("user"))),
                values.text(own.optional("password").orElseGet(() -> shared.required("password"))),
                setting.apply("tls").map(this::tls).orElse(null),
                setting.apply("server_public_key").map(values::readableFile).orElse(null));
    }

    private BackendTls tls(YamlNode node) {
        YamlMap tls = node.fields("mode", "ca");
        BackendTls.Mode mode = tls.optional("mode")
                .map(written -> written.choice(BackendTls.Mode.class))
                .orElse(BackendTls.Mode.VERIFY_IDENTITY);
        Optional<Path> authority = tls.optional("ca").map(values::certificates);
        if (authority.isPresent() && mode != BackendTls.Mode.VERIFY_CA && mode != BackendTls.Mode.VERIFY_IDENTITY) {
            throw tls.required("mode")
                    .error(
                            "this mode checks no certificate, so 'ca' has no effect",
                            "Write verify_ca or verify_identity.");
        }
        return new BackendTls(mode, authority.orElse(null));
    }

    private static void requireUnreserved(String name, YamlNode node) {
        if (RESERVED.contains(name.toLowerCase(Locale.ROOT))) {
            throw node.error("the name '" + name + "' is reserved for a system database", "Choose another name.");
        }
    }
}
