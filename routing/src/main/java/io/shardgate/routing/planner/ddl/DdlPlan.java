package io.shardgate.routing.planner.ddl;

import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The SQL that each shard runs for a DDL statement.
 *
 * @param targets the tables that it creates, changes or drops
 * @param renames old and new names
 * @param dryRun a dry run of CREATE or ALTER TABLE on the scratch table, if the result must be validated
 */
public record DdlPlan(
        Keyspace keyspace,
        Map<Shard, SqlTemplate> statements,
        List<Table> targets,
        List<Rename> renames,
        @Nullable SqlTemplate dryRun) {
    public record Rename(Table from, Table to) {}

    /** Every table that the DDL affects, under its old and its new name. */
    public List<Table> tables() {
        return Stream.concat(targets.stream(), renames.stream().map(Rename::to))
                .distinct()
                .toList();
    }

    public boolean spansShards(Table table) {
        return keyspace.shardsOf(table).size() > 1;
    }
}
