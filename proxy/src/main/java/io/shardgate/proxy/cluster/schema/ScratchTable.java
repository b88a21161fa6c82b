package io.shardgate.proxy.cluster.schema;

import io.shardgate.proxy.cluster.jdbc.ControlPools;
import io.shardgate.proxy.cluster.jdbc.Jdbc;
import io.shardgate.proxy.config.Topology;
import io.shardgate.routing.planner.ddl.DdlPlanner;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** An empty table in the sidecar database, for dry runs of DDL. A named lock admits one user at a time. */
public final class ScratchTable implements AutoCloseable {
    private static final String LOCK = "'" + DdlPlanner.SCRATCH_NAME + "'";
    private static final int LOCK_SECONDS = 5;

    private final Topology topology;
    private final Shard shard;
    private final Connection connection;

    public ScratchTable(Topology topology, ControlPools pools, Shard shard) {
        this.topology = topology;
        this.shard = shard;
        try {
            connection = pools.connect(topology.primary(shard));
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    /** Takes the named lock, and drops any scratch table that a crashed proxy has left. */
    public ScratchTable take() {
        try {
            if (!Jdbc.holds(connection, "GET_LOCK(" + LOCK + ", " + LOCK_SECONDS + ")")) {
                throw new SQLException("other schema changes keep it busy");
            }
            // Copying a table must work under any sql_mode that created it, and without its parent tables.
            Jdbc.execute(connection, "SET sql_mode = '', foreign_key_checks = 0");
            Jdbc.execute(connection, "DROP TABLE IF EXISTS " + DdlPlanner.SCRATCH);
            return this;
        } catch (SQLException e) {
            close();
            throw Jdbc.failure(shard, e);
        }
    }

    /** Creates the scratch table with the definition of one of the shard's tables. */
    public void copy(String table) {
        try {
            String text = definition(SqlTemplate.quote(topology.database(shard), table));
            Jdbc.execute(connection, "CREATE TABLE " + DdlPlanner.SCRATCH + text);
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    /** The scratch table's definition, under the given name. */
    public TableSchema read(TableName name) {
        try {
            TableSchema read = new SchemaReader(connection, name.keyspace(), Topology.OWN_DATABASE)
                    .readTables(Set.of(DdlPlanner.SCRATCH_NAME))
                    .values()
                    .iterator()
                    .next();
            return new TableSchema(
                    name, read.engine(), read.columns(), read.indexes(), read.foreignKeys(), List.of(), null);
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    /** SHOW CREATE TABLE from the opening parenthesis on, for creating {@code table} with this definition. */
    public String definitionAs(String table) {
        try {
            String prefix = SqlTemplate.quote(table);
            // MySQL generates constraint names from the table's name, so those are renamed too.
            return definition(DdlPlanner.SCRATCH)
                    .replace(
                            "CONSTRAINT `" + DdlPlanner.SCRATCH_NAME,
                            "CONSTRAINT " + prefix.substring(0, prefix.length() - 1));
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }

    private String definition(String table) throws SQLException {
        String text = Jdbc.firstRow(connection, "SHOW CREATE TABLE " + table, row -> row.getString(2));
        return text.substring(text.indexOf(" (\n"));
    }

    @Override
    public void close() {
        try (connection) {
            Jdbc.execute(connection, "SET foreign_key_checks = 1, sql_mode = " + ControlPools.SQL_MODE);
            if (Jdbc.holds(connection, "IS_USED_LOCK(" + LOCK + ") = CONNECTION_ID()")) {
                try {
                    Jdbc.execute(connection, "DROP TABLE IF EXISTS " + DdlPlanner.SCRATCH);
                } finally {
                    Jdbc.execute(connection, "DO RELEASE_LOCK(" + LOCK + ")");
                }
            }
        } catch (SQLException e) {
            throw Jdbc.failure(shard, e);
        }
    }
}
