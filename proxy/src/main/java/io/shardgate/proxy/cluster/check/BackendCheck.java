package io.shardgate.proxy.cluster.check;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.ServerFacts;
import io.shardgate.proxy.cluster.schema.KeyspaceSchema;
import io.shardgate.proxy.cluster.schema.SchemaReader;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.cluster.trigger.TriggerReader;
import io.shardgate.proxy.cluster.trigger.TriggerWatch;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.proxy.support.time.Parallel;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.semantics.catalog.Trigger;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Inspects the servers of a configuration without changing anything on them. */
public final class BackendCheck {
    private static final List<String> DDL_PRIVILEGES =
            List.of("CREATE", "DROP", "ALTER", "INDEX", "REFERENCES", "CREATE VIEW");
    private static final List<String> SCRATCH_PRIVILEGES = List.of("ALTER", "DROP", "INDEX", "REFERENCES");
    private static final List<String> SERVER_PRIVILEGES =
            List.of("FILE", "SUPER", "SYSTEM_VARIABLES_ADMIN", "CREATE USER");

    private final Config config;
    private final Topology topology;
    private final ControlPools pools;
    private final Map<Server, ServerFacts> facts = new ConcurrentHashMap<>();
    private final Map<Shard, KeyspaceSchema> schemas = new ConcurrentHashMap<>();
    private final Map<Shard, List<Trigger>> triggers = new ConcurrentHashMap<>();
    private final Map<String, Shard> shardOfDatabase = new ConcurrentHashMap<>();

    private BackendCheck(Config config, ControlPools pools) {
        this.config = config;
        this.topology = config.topology();
        this.pools = pools;
    }

    public static List<Finding> run(Config config) {
        try (ControlPools pools = new ControlPools(config.control())) {
            return new BackendCheck(config, pools).inspectAll();
        }
    }

    private List<Finding> inspectAll() {
        List<Finding> findings = new ArrayList<>();
        Parallel.map(topology.primaries(), this::inspect).forEach(findings::addAll);
        findings.addAll(ServerFacts.differingSettings(facts));
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            Map<Shard, KeyspaceSchema> read = new LinkedHashMap<>();
            keyspace.shards().stream()
                    .filter(schemas::containsKey)
                    .forEach(shard -> read.put(shard, schemas.get(shard)));
            findings.addAll(SchemaCheck.run(keyspace, read));
        }
        Map<TableName, TableSchema> tables = new HashMap<>();
        Map<String, Set<String>> functions = new HashMap<>();
        schemas.forEach((shard, schema) -> {
            tables.putAll(schema.tables());
            functions.put(shard.keyspace(), schema.functions());
        });
        findings.addAll(TriggerWatch.findings(topology, new Catalog(topology.vschema(), tables, functions), triggers));
        return findings;
    }

    private List<Finding> inspect(Server server) {
        List<Finding> findings = new ArrayList<>();
        try (Connection connection = pools.connect(server)) {
            findings.addAll(Requirements.unmet(config, server, connection));
            ServerFacts found = ServerFacts.read(connection);
            facts.put(server, found);
            findings.add(Finding.ok(server.address() + ": MySQL " + found.version()));
            if (Jdbc.isReadOnly(connection)) {
                findings.add(Finding.error(server.address() + " is read-only. Name the primary, not a replica."));
            }
            if (!Jdbc.holds(connection, "@@global.performance_schema")) {
                findings.add(Finding.warning(server.address()
                        + " has performance_schema off, so deadlocks across shards last until a lock times out."));
            }
            if (!Jdbc.firstColumn(connection, "SELECT @@global.init_connect").contains("")) {
                findings.add(Finding.warning(server.address()
                        + " has an init_connect, whose settings the proxy undoes. Make them global defaults."));
            }
            inspectPrivileges(server, connection, findings);
            triggers.putAll(new TriggerReader(topology).read(server, connection));
            String serverId = Jdbc.value(connection, "SELECT CONCAT_WS(' ', @@server_uuid, @@hostname, @@port)");
            for (Shard shard : topology.shardsOn(server)) {
                String database = topology.database(shard);
                Shard other = shardOfDatabase.putIfAbsent(serverId + " " + database, shard);
                if (other != null) {
                    findings.add(Finding.error("shards " + other + " and " + shard + " reach the same database "
                            + database + " by different addresses. Give each its own."));
                }
                if (!ShardDatabases.exists(connection, database)) {
                    findings.add(Finding.warning(
                            server.address() + ": database " + database + " does not exist yet; serve creates it"));
                }
                schemas.put(shard, new SchemaReader(connection, topology, shard).readAll());
            }
        } catch (SQLException e) {
            findings.add(
                    Finding.error(server.address() + " (shards " + topology.shardsOn(server) + "): " + Jdbc.reason(e)));
        }
        return findings;
    }

    private void inspectPrivileges(Server server, Connection connection, List<Finding> findings) throws SQLException {
        Account account = Account.of(server, connection);
        List<Optional<String>> missingGrants = new ArrayList<>();
        for (Shard shard : topology.shardsOn(server)) {
            String database = topology.database(shard);
            missingGrants.add(account.lacks(database, DDL_PRIVILEGES, "DDL on shard " + shard + " needs"));
            missingGrants.add(
                    account.lacks(database, List.of("LOCK TABLES"), "loading a dump into shard " + shard + " needs"));
        }
        missingGrants.add(account.lacks(Topology.OWN_DATABASE, SCRATCH_PRIVILEGES, "trying out DDL needs"));
        missingGrants.add(
                account.lacks("performance_schema", List.of("SELECT"), "finding deadlocks and replicas needs"));
        missingGrants.stream().flatMap(Optional::stream).map(Finding::warning).forEach(findings::add);
        List<String> needless = new ArrayList<>(SERVER_PRIVILEGES);
        needless.removeAll(account.grants().missing(Grants.GLOBAL, SERVER_PRIVILEGES));
        if (!needless.isEmpty()) {
            findings.add(Finding.warning(
                    "%s: %s has %s, which no client needs and which reach the whole server. Revoke them."
                            .formatted(server.address(), account.name(), String.join(", ", needless))));
        }
    }
}
