package io.shardgate.proxy.session.state;

import io.shardgate.routing.sql.lexer.Keywords;
import java.util.List;
import java.util.Set;

/** Which of MySQL's session variables a client may change, by their names in lower case. */
public final class SystemVariables {
    /** Setting one variable of a group can change the others. */
    private static final List<List<String>> LINKED = List.of(
            List.of(Settings.CLIENT_CHARSET, Settings.RESULTS_CHARSET, Settings.CONNECTION_COLLATION),
            List.of("character_set_server", "collation_server"),
            List.of("character_set_database", "collation_database"),
            List.of("max_join_size", "sql_big_selects"));

    /** These variables act on the connection's next statement or transaction, which may be another client's. */
    private static final Set<String> NOT_REPLAYABLE = Keywords.setOf(
            "insert_id rand_seed1 rand_seed2 gtid_next pseudo_replica_mode pseudo_slave_mode xa_detach_on_prepare"
                    + " resultset_metadata require_row_format");

    private static final Set<String> MUST_STAY_OFF = Keywords.setOf("completion_type sql_auto_is_null");

    /** MySQL restricts these to administrators, and they affect replicas, files, keys or memory beyond the session. */
    private static final Set<String> FOR_ADMINISTRATORS = Keywords.setOf(
            "original_commit_timestamp original_server_version immediate_server_version connection_memory_limit"
                    + " connection_memory_chunk_size global_connection_memory_tracking innodb_tmpdir"
                    + " default_table_encryption character_set_filesystem min_examined_row_limit"
                    + " group_replication_consistency debug debug_sync show_old_temporals transaction_write_set_extraction");

    /** MySQL restricts these too, but dumps and migrations set them, and they affect only the session's own work. */
    private static final Set<String> FOR_WRITERS = Keywords.setOf(
            "bulk_insert_buffer_size character_set_database histogram_generation_max_mem_size innodb_strict_mode"
                    + " internal_tmp_mem_storage_engine low_priority_updates max_delayed_threads max_error_count"
                    + " max_insert_delayed_threads preload_buffer_size select_into_buffer_size select_into_disk_sync_delay"
                    + " sql_generate_invisible_primary_key sql_log_bin sql_require_primary_key");

    private SystemVariables() {}

    /** The keys of {@link Settings} that setting this variable can change. */
    public static List<String> linkedTo(String name) {
        String key = name.equals("character_set_connection") ? Settings.CONNECTION_COLLATION : name;
        return LINKED.stream().filter(group -> group.contains(key)).findFirst().orElse(List.of(key));
    }

    /** Whether the user may not set the variable. MySQL can't refuse it, as it sees only the backend account. */
    public static boolean isDenied(String name, boolean readOnlyUser) {
        return FOR_ADMINISTRATORS.contains(name) || (readOnlyUser && FOR_WRITERS.contains(name));
    }

    /** Whether the variable changes what goes to the binary log or the general log. */
    public static boolean changesLogs(String name) {
        return name.startsWith("binlog_") || name.equals("sql_log_off");
    }

    /** Whether the setting can be replayed on whichever pooled connection the session uses next. */
    public static boolean isReplayable(String name, String value) {
        return !NOT_REPLAYABLE.contains(name)
                && (!MUST_STAY_OFF.contains(name) || value.matches("(?i)'?(0|OFF|FALSE|NO_CHAIN)'?"));
    }
}
