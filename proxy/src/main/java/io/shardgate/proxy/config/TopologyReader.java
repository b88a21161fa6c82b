package io.shardgate.proxy.config;

import io.shardgate.proxy.mysql.client.BackendTls;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.load.VSchemaLoader;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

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

    TopologyReader(Values values) {
        this.values = values;
    }

    Topology read(YamlMap root) {
        YamlMap keyspaces = root.required("keyspaces").map();
        if (keyspaces.entries().isEmpty()) {
            throw keyspaces.node().error("there are no keyspaces", "Add one, with its 'vschema' and 'shards'.");
        }
        VSchemaLoader loader = new VSchemaLoader();
        keyspaces.entries().forEach(keyspace -> addKeyspace(loader, keyspace));
        root.optional("routing_rules").ifPresent(loader::addRoutingRules);
        VSchema vschema = loader.load();

        YamlMap backend = root.required("backend").fields(BACKEND_KEYS);
        Map<Shard, Topology.Location> locations = new LinkedHashMap<>();
        for (Keyspace keyspace : vschema.keyspaces().values()) {
            List<YamlMap.Entry> written =
                    fields(keyspaces.required(keyspace.name())).entries("shards");
            for (Shard shard : keyspace.shards()) {
                YamlMap.Entry entry = written.stream()
                        .filter(candidate -> candidate.name().equalsIgnoreCase(shard.name()))
                        .findFirst()
                        .orElseThrow();
                locations.put(shard, location(shard, entry.value(), backend));
            }
        }
        return new Topology(vschema, locations);
    }

    private static YamlMap fields(YamlNode keyspace) {
        return keyspace.fields("vschema", "shards");
    }

    private static void addKeyspace(VSchemaLoader loader, YamlMap.Entry keyspace) {
        String name = keyspace.name();
        if (!KEYSPACE_NAME.matcher(name).matches()) {
            throw keyspace.key()
                    .error("'" + name + "' cannot name a keyspace", "Use up to 64 letters, digits, '_', '$' and '-'.");
        }
        requireUnreserved(name, keyspace.key());
        YamlMap fields = fields(keyspace.value());
        List<YamlNode> shards =
                fields.entries("shards").stream().map(YamlMap.Entry::key).toList();
        if (shards.isEmpty()) {
            throw keyspace.key()
                    .error(
                            "the keyspace '" + name + "' has no shards",
                            "Add 'shards: {0: {primary: host:port, database: name}}'.");
        }
        loader.addKeyspace(name, fields.optional("vschema").orElse(null), shards);
    }

    private Topology.Location location(Shard shard, YamlNode node, YamlMap sharedBackend) {
        YamlMap fields = node.fields("primary", "database", "replicas", "backend");
        YamlMap ownBackend = fields.mapOrEmpty("backend").node().fields(BACKEND_KEYS);
        Server primary = server(fields.required("primary"), ownBackend, sharedBackend);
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
        List<Server> replicas = fields.list("replicas").stream()
                .map(replica -> server(replica, ownBackend, sharedBackend))
                .toList();
        return new Topology.Location(primary, database, replicas);
    }

    private Server server(YamlNode node, YamlMap own, YamlMap shared) {
        Address address = values.address(node, MYSQL_PORT);
        return new Server(
                address,
                values.text(own.optional("user").orElseGet(() -> shared.required("user"))),
                values.text(own.optional("password").orElseGet(() -> shared.required("password"))),
                own.optional("tls")
                        .or(() -> shared.optional("tls"))
                        .map(this::tls)
                        .orElseGet(() -> BackendTls.byDefault(address.host()))
                        .withServerPublicKey(own.optional("server_public_key")
                                .or(() -> shared.optional("server_public_key"))
                                .map(values::readableFile)
                                .orElse(null)));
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
