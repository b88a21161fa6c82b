package io.shardgate.proxy.control;

import static java.util.stream.Collectors.joining;

import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Inspects the servers of a configuration without changing anything on them. */
public final class BackendCheck {
    /** Without TRIGGER and SHOW VIEW, information_schema silently hides what the planner must know. */
    private static final List<String> DATABASE_PRIVILEGES =
            List.of("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE TEMPORARY TABLES", "TRIGGER", "SHOW VIEW");

    private static final List<String> DDL_PRIVILEGES =
            List.of("CREATE", "DROP", "ALTER", "INDEX", "REFERENCES", "CREATE VIEW");
    private static final List<String> OWN_PRIVILEGES =
            List.of("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "CREATE TEMPORARY TABLES");
    private static final List<String> SCRATCH_PRIVILEGES = List.of("ALTER", "DROP", "INDEX", "REFERENCES");
    private static final List<String> TRANSACTION_PRIVILEGES =
            List.of("XA_RECOVER_ADMIN", "SESSION_VARIABLES_ADMIN", "PROCESS");

    private static final List<String> SERVER_PRIVILEGES =
            List.of("FILE", "SUPER", "SYSTEM_VARIABLES_ADMIN", "CREATE USER");

    private final Topology topology;
    private final ControlPools pools;
    private final Map<Server, ServerFacts> facts = new ConcurrentHashMap<>();
    private final Map<Shard, KeyspaceSchema> schemas = new ConcurrentHashMap<>();
    private final Map<String, Shard> shardOfDatabase = new ConcurrentHashMap<>();

    private BackendCheck(Topology topology, ControlPools pools) {
        this.topology = topology;
        this.pools = pools;
    }

    public static List<Finding> run(Config config) {
        try (ControlPools pools = new ControlPools(config.control())) {
            return new BackendCheck(config.topology(), pools).inspectAll();
        }
    }

    static List<Finding> differingSettings(Map<Server, ServerFacts> facts) {
        Map<String, Map<String, TreeSet<String>>> serversByValue = new TreeMap<>();
        facts.forEach((server, found) -> found.sharedSettings()
                .forEach((setting, value) -> serversByValue
                        .computeIfAbsent(setting, unused -> new TreeMap<>())
                        .computeIfAbsent(value, unused -> new TreeSet<>())
                        .add(server.address().toString())));
        return serversByValue.entrySet().stream()
                .filter(setting -> setting.getValue().size() > 1)
                .map(setting -> Finding.error(setting.getKey() + " differs between servers, so answers would too: "
                        + setting.getValue().entrySet().stream()
                                .map(value -> "'" + value.getKey() + "' on " + String.join(", ", value.getValue()))
                                .collect(joining("; "))))
                .toList();
    }

    private List<Finding> inspectAll() {
        List<CompletableFuture<List<Finding>>> inspections = topology.primaries().stream()
                .map(server -> CompletableFuture.supplyAsync(() -> inspect(server), Thread::startVirtualThread))
                .toList();
        List<Finding> findings = new ArrayList<>();
        inspections.forEach(inspection -> findings.addAll(inspection.join()));
        findings.addAll(differingSettings(facts));
        for (Keyspace keyspace : topology.vschema().keyspaces().values()) {
            Map<Shard, KeyspaceSchema> read = new LinkedHashMap<>();
            keyspace.shards().stream()
                    .filter(schemas::containsKey)
                    .forEach(shard -> read.put(shard, schemas.get(shard)));
            findings.addAll(SchemaCheck.run(keyspace, read));
        }
        return findings;
    }

    private List<Finding> inspect(Server server) {
        List<Finding> findings = new ArrayList<>();
        try (Connection connection = pools.connect(server)) {
            ServerFacts found = ServerFacts.read(connection);
            facts.put(server, found);
            findings.add(Finding.ok(server.address() + ": MySQL " + found.version()));
            if (Jdbc.isReadOnly(connection)) {
                findings.add(Finding.error(server.address() + " is read-only. Name the primary, not a replica."));
            }
            if (Jdbc.firstColumn(connection, "SELECT @@global.performance_schema")
                    .contains("0")) {
                findings.add(Finding.warning(server.address()
                        + " has performance_schema off, so deadlocks across shards last until a lock times out."));
            }
            if (!Jdbc.firstColumn(connection, "SELECT @@global.init_connect").contains("")) {
                findings.add(Finding.warning(server.address()
                        + " has an init_connect, whose settings the proxy doesn't see. Make them global defaults."));
            }
            inspectPrivileges(server, connection, findings);
            String serverId = Jdbc.firstColumn(connection, "SELECT CONCAT_WS(' ', @@server_uuid, @@hostname, @@port)")
                    .getFirst();
            for (Shard shard : topology.shardsOn(server)) {
                String database = topology.location(shard).database();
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
        String user = Jdbc.firstColumn(connection, "SELECT CURRENT_USER()").getFirst();
        int at = user.lastIndexOf('@');
        Account account = new Account(
                server,
                SqlTemplate.quote(user.substring(0, at)) + "@" + SqlTemplate.quote(user.substring(at + 1)),
                new Grants(Jdbc.firstColumn(connection, "SHOW GRANTS")),
                findings);
        for (Shard shard : topology.shardsOn(server)) {
            String database = topology.location(shard).database();
            account.need(database, DATABASE_PRIVILEGES, Finding.Severity.ERROR, "shard " + shard + " needs");
            account.need(database, DDL_PRIVILEGES, Finding.Severity.WARNING, "DDL on shard " + shard + " needs");
            account.need(
                    database,
                    List.of("LOCK TABLES"),
                    Finding.Severity.WARNING,
                    "loading a dump into shard " + shard + " needs");
        }
        account.need(Topology.OWN_DATABASE, OWN_PRIVILEGES, Finding.Severity.ERROR, "the proxy's own tables need");
        account.need(Topology.OWN_DATABASE, SCRATCH_PRIVILEGES, Finding.Severity.WARNING, "trying out DDL needs");
        String transactions = "transactions over several shards need";
        account.need(Grants.GLOBAL, TRANSACTION_PRIVILEGES, Finding.Severity.ERROR, transactions);
        account.need("performance_schema", List.of("SELECT"), Finding.Severity.WARNING, transactions);
        List<String> needless = new ArrayList<>(SERVER_PRIVILEGES);
        needless.removeAll(account.grants().missing(Grants.GLOBAL, SERVER_PRIVILEGES));
        if (!needless.isEmpty()) {
            findings.add(Finding.warning(
                    "%s: %s has %s, which no client needs and which reach the whole server. Revoke them."
                            .formatted(server.address(), account.name(), String.join(", ", needless))));
        }
    }

    private record Account(Server server, String name, Grants grants, List<Finding> findings) {
        void need(String database, List<String> privileges, Finding.Severity severity, String purpose) {
            List<String> missing = grants.missing(database, privileges);
            if (!missing.isEmpty()) {
                String scope = database.equals(Grants.GLOBAL) ? "*" : SqlTemplate.quote(database);
                findings.add(new Finding(
                        severity,
                        "%s: %s more privileges. Run: GRANT %s ON %s.* TO %s"
                                .formatted(server.address(), purpose, String.join(", ", missing), scope, name)));
            }
        }
    }
}
