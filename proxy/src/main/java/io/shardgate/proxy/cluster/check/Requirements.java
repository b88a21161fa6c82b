package io.shardgate.proxy.cluster.check;

import io.shardgate.proxy.cluster.jdbc.Finding;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.cluster.jdbc.ServerFacts;
import io.shardgate.proxy.cluster.schema.ShardDatabases;
import io.shardgate.proxy.config.Config;
import io.shardgate.proxy.config.Rights;
import io.shardgate.proxy.config.Server;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Checks a primary's privileges and settings. An error keeps the server from being used; a warning doesn't. */
public final class Requirements {
    private static final List<String> WRITING = List.of("INSERT", "UPDATE", "DELETE");
    private static final List<String> OWN_TABLES = List.of("SELECT", "INSERT", "UPDATE", "DELETE", "CREATE");
    private static final List<String> IMPLYING_SESSION_ADMIN = List.of("SUPER", "SYSTEM_VARIABLES_ADMIN");

    private final Topology topology;
    private final Server server;
    private final Connection connection;
    private final Account account;
    private final boolean severalShards;
    private final boolean writers;
    private final List<Finding> findings = new ArrayList<>();

    private Requirements(Config config, Server server, Connection connection) throws SQLException {
        this.server = server;
        this.connection = connection;
        topology = config.topology();
        account = Account.of(server, connection);
        severalShards = topology.locations().size() > 1;
        writers = !config.rights().values().stream().allMatch(Rights::readOnly);
    }

    /** The requirements that the server fails, each with its remedy. */
    public static List<Finding> unmet(Config config, Server server, Connection connection) throws SQLException {
        Optional<String> unfit = ServerFacts.unfitness(connection);
        if (unfit.isPresent()) {
            return List.of(Finding.error(server.address() + ": " + unfit.get()));
        }
        Requirements requirements = new Requirements(config, server, connection);
        requirements.inspectShardPrivileges();
        requirements.inspectOwnPrivileges();
        requirements.inspectSettings();
        return requirements.findings;
    }

    private void inspectShardPrivileges() throws SQLException {
        for (Shard shard : topology.shardsOn(server)) {
            String database = topology.database(shard);
            List<String> privileges = new ArrayList<>(List.of("SELECT"));
            if (writers) {
                privileges.addAll(WRITING);
            }
            // Table-level grants are accepted: MySQL itself then refuses access to the other tables.
            privileges.removeIf(privilege -> account.grants().hasOnSomeTable(database, privilege));
            if (severalShards) {
                // Without SHOW VIEW and TRIGGER, information_schema silently hides what the planner must know.
                privileges.addAll(List.of("CREATE TEMPORARY TABLES", "SHOW VIEW"));
                if (writers) {
                    privileges.add("TRIGGER");
                }
            }
            if (!ShardDatabases.exists(connection, database)) {
                privileges.add("CREATE");
            }
            need(database, privileges, "shard " + shard + " needs");
        }
    }

    private void inspectOwnPrivileges() {
        need(Topology.OWN_DATABASE, OWN_TABLES, "the proxy's own tables need");
        if (account.grants().missing(Grants.GLOBAL, IMPLYING_SESSION_ADMIN).equals(IMPLYING_SESSION_ADMIN)) {
            need(Grants.GLOBAL, List.of("SESSION_VARIABLES_ADMIN"), "setting up connections needs");
        }
        if (severalShards && writers) {
            need(Topology.OWN_DATABASE, List.of("CREATE TEMPORARY TABLES"), "writes over several shards need");
        }
        if (severalShards) {
            need(Grants.GLOBAL, List.of("XA_RECOVER_ADMIN", "PROCESS"), "transactions over several shards need");
        }
    }

    private void inspectSettings() throws SQLException {
        if (Jdbc.holds(connection, "@@global.log_bin AND @@global.binlog_format = 'STATEMENT'") && needsRowLogging()) {
            findings.add(Finding.error(server.address()
                    + " has binlog_format=STATEMENT, under which MySQL refuses the proxy's own writes."
                    + " Run: SET PERSIST binlog_format = ROW"));
        }
        warnIf("@@global.innodb_flush_log_at_trx_commit <> 1", "innodb_flush_log_at_trx_commit");
        warnIf("@@global.log_bin AND @@global.sync_binlog <> 1", "sync_binlog");
    }

    /** Ids, exchanges, commits and heartbeats write under READ COMMITTED, which binlog_format=STATEMENT refuses. */
    private boolean needsRowLogging() {
        return severalShards
                || topology.locations().values().stream()
                        .anyMatch(location -> !location.replicas().isEmpty())
                || topology.vschema().tables().anyMatch(table -> table.kind() == Table.Kind.SEQUENCE);
    }

    private void warnIf(String condition, String setting) throws SQLException {
        if (Jdbc.holds(connection, condition)) {
            findings.add(Finding.warning(
                    "%s has weak durability: a crash can lose commits, or one shard's part of a commit. Run: SET PERSIST %s = 1"
                            .formatted(server.address(), setting)));
        }
    }

    private void need(String database, List<String> privileges, String purpose) {
        account.lacks(database, privileges, purpose).map(Finding::error).ifPresent(findings::add);
    }
}
