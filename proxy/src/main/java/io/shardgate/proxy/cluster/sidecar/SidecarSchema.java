package io.shardgate.proxy.cluster.sidecar;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * All tables of the sidecar database. To change a table, edit its columns and append a migration. Proxies of the release
 * before may still be running, so their statements must keep working.
 */
public final class SidecarSchema {
    private static final List<SidecarTable> ALL = new ArrayList<>();

    public static final SidecarTable DECISIONS =
            table("decisions", "id VARBINARY(64) PRIMARY KEY, branches MEDIUMBLOB NOT NULL");

    /**
     * Decisions that recovery has acted on. MySQL can acknowledge XA COMMIT without committing, and the branch then shows
     * as prepared again only after a restart.
     */
    public static final SidecarTable KEPT_DECISIONS =
            table("kept_decisions", "id VARBINARY(64) PRIMARY KEY, kept_until DATETIME(6) NOT NULL");

    public static final SidecarTable ROW_ARRIVALS = table("row_arrivals", """
            shard BIGINT NOT NULL, table_name VARBINARY(256) NOT NULL, slot SMALLINT NOT NULL, arrivals BIGINT NOT NULL,
            PRIMARY KEY (shard, table_name, slot)""");

    public static final SidecarTable TALLIES = table("tallies", """
            shard BIGINT NOT NULL, table_key BIGINT NOT NULL, peer BIGINT NOT NULL, proxy BIGINT NOT NULL,
            slot INT NOT NULL, tally BIGINT UNSIGNED NOT NULL, PRIMARY KEY (shard, table_key, peer, proxy, slot)""");

    public static final SidecarTable HEARTBEATS =
            table("heartbeats", "shard_database VARBINARY(256) PRIMARY KEY, beat DATETIME(6) NOT NULL");

    public static final SidecarTable KEYSPACE_ID_COUNTERS = table("keyspace_id_counters", """
            cluster_id BIGINT NOT NULL, keyspace_name VARBINARY(256) NOT NULL, table_name VARBINARY(256) NOT NULL,
            next_id DECIMAL(21), generation BIGINT NOT NULL DEFAULT 0, epoch BIGINT NOT NULL DEFAULT 0,
            token BIGINT NOT NULL DEFAULT 0, generating_until DATETIME(6), PRIMARY KEY (cluster_id, keyspace_name, table_name)""");
    public static final SidecarTable KEYSPACE_LOOKUP_STATES = table("keyspace_lookup_states", """
            cluster_id BIGINT NOT NULL, keyspace_name VARBINARY(256) NOT NULL, vindex VARBINARY(1024) NOT NULL,
            definition BLOB NOT NULL, complete BOOLEAN NOT NULL, progress MEDIUMBLOB NOT NULL,
            PRIMARY KEY (cluster_id, keyspace_name, vindex)""");
    public static final SidecarTable NOTICES = table("notices", """
            cluster_id BIGINT NOT NULL, topic VARBINARY(16) NOT NULL, subject VARBINARY(1024) NOT NULL,
            token BIGINT NOT NULL, PRIMARY KEY (cluster_id, topic, subject)""");

    /** Only earlier releases write this table and the next. Their rows move to the home. */
    public static final SidecarTable ID_COUNTERS = table("id_counters", """
            shard_database VARBINARY(256) NOT NULL, table_name VARBINARY(256) NOT NULL, next_id DECIMAL(21),
            generation BIGINT NOT NULL DEFAULT 0, token BIGINT NOT NULL DEFAULT 0,
            generating_until DATETIME(6), known_until DATETIME(6), PRIMARY KEY (shard_database, table_name)""");

    public static final SidecarTable LOOKUP_STATES = table("lookup_states", """
            shard_database VARBINARY(256) NOT NULL, vindex VARBINARY(1024) NOT NULL, definition BLOB NOT NULL,
            complete BOOLEAN NOT NULL, progress MEDIUMBLOB NOT NULL, PRIMARY KEY (shard_database, vindex)""");

    public static final SidecarTable TOPOLOGIES = table("topologies", """
            cluster_id BIGINT PRIMARY KEY, version BIGINT NOT NULL, published_millis BIGINT NOT NULL, home TEXT NOT NULL,
            layout LONGTEXT NOT NULL, last_file LONGTEXT NOT NULL, accepted_files MEDIUMTEXT NOT NULL,
            identities MEDIUMTEXT NOT NULL""");

    public static final SidecarTable CLUSTER_DATABASES =
            table("cluster_databases", "shard_database VARBINARY(256) PRIMARY KEY, cluster_id BIGINT NOT NULL");

    /** Written only by releases from before the stored topology. */
    public static final SidecarTable PLACEMENTS = table("placements", """
            shard_database VARBINARY(256) NOT NULL, table_name VARBINARY(1024) NOT NULL, placement MEDIUMTEXT NOT NULL,
            keyspace_databases MEDIUMTEXT NOT NULL, PRIMARY KEY (shard_database, table_name)""");

    public static final SidecarTable ROSTERS = table("rosters", """
            shard_database VARBINARY(256) NOT NULL, keyspace_name VARBINARY(256) NOT NULL,
            shard_range VARBINARY(256) NOT NULL, own BOOL NOT NULL, holder_database TEXT NOT NULL,
            server_uuid TEXT NOT NULL, server_home TEXT NOT NULL, address TEXT NOT NULL, tenure BIGINT NOT NULL,
            sighting BIGINT NOT NULL, newest_table BIGINT NOT NULL, PRIMARY KEY (shard_database, keyspace_name, shard_range)""");

    public static final SidecarTable REPLICAS = table("replicas", """
            source_uuid CHAR(36) CHARSET ascii NOT NULL, replica_uuid CHAR(36) CHARSET ascii NOT NULL,
            PRIMARY KEY (source_uuid, replica_uuid)""");

    public static final SidecarTable MEMBERS = table("members", """
            cluster_id BIGINT NOT NULL, id BIGINT NOT NULL, name TEXT NOT NULL, accounts TEXT NOT NULL,
            version BIGINT NOT NULL, holds MEDIUMTEXT NOT NULL, honoured MEDIUMTEXT NOT NULL,
            renewed DATETIME(6) NOT NULL, expelled BOOL NOT NULL, PRIMARY KEY (cluster_id, id)""");
    public static final SidecarTable CLUSTER_VERSIONS =
            table("cluster_versions", "cluster_id BIGINT PRIMARY KEY, version BIGINT NOT NULL");
    public static final SidecarTable FENCES =
            table("fences", "member_id BIGINT PRIMARY KEY, fenced DATETIME(6) NOT NULL");
    public static final SidecarTable GUESTS = table("guests", """
            cluster_id BIGINT NOT NULL, id BIGINT NOT NULL, name TEXT NOT NULL, account TEXT NOT NULL,
            PRIMARY KEY (cluster_id, id)""");

    /** Commits use these tables inside clients' transactions, which DDL would end. Others are created by their first write. */
    private static final List<SidecarTable> NEEDED_AT_START = List.of(DECISIONS, KEPT_DECISIONS, ROW_ARRIVALS, TALLIES);

    private SidecarSchema() {}

    /** Comes before a primary's first use. */
    public static void migrate(Connection connection) throws SQLException {
        for (SidecarTable table : tables()) {
            if (NEEDED_AT_START.contains(table) || table.version(connection) > 0) {
                table.migrate(connection);
            }
        }
    }

    public static List<SidecarTable> tables() {
        return List.copyOf(ALL);
    }

    private static SidecarTable table(String name, String columns, String... migrations) {
        ALL.add(new SidecarTable(name, columns, List.of(migrations)));
        return ALL.getLast();
    }
}
