package io.shardgate.proxy.cluster.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * One server's global values of the variables that affect results. Client sessions start with these values, and every
 * shard connection is set to them, so other servers' globals and later SET GLOBALs have no effect.
 *
 * @param values SQL literals, by variable name
 */
public record SessionDefaults(Map<String, String> values) {
    /** Only variables that every supported version has, as the servers of one cluster may differ in version. */
    private static final List<String> NAMES = List.of("""
            auto_increment_increment auto_increment_offset block_encryption_mode character_set_server collation_server
            cte_max_recursion_depth default_collation_for_utf8mb4 default_storage_engine default_tmp_storage_engine
            default_week_format div_precision_increment explicit_defaults_for_timestamp foreign_key_checks
            group_concat_max_len information_schema_stats_expiry innodb_ft_enable_stopword innodb_lock_wait_timeout
            innodb_strict_mode innodb_table_locks lc_messages lc_time_names lock_wait_timeout max_error_count
            max_execution_time max_heap_table_size max_join_size max_points_in_geometry max_sort_length
            max_sp_recursion_depth show_create_table_verbosity show_gipk_in_create_table_and_information_schema
            sql_big_selects sql_generate_invisible_primary_key sql_mode sql_notes sql_quote_show_create
            sql_require_primary_key sql_safe_updates sql_select_limit sql_warnings time_zone transaction_isolation
            unique_checks updatable_views_with_limit windowing_use_high_precision""".split("\\s+"));

    /** The proxy relies on these values, so they override the server's globals. */
    private static final Map<String, String> FIXED = Map.of("sql_auto_is_null", "0", "transaction_read_only", "0");

    public SessionDefaults {
        values = Map.copyOf(values);
    }

    static SessionDefaults read(Connection connection) throws SQLException {
        String sql =
                NAMES.stream().map(name -> "@@global." + name).collect(Collectors.joining(", ", "SELECT ", " LIMIT 1"));
        return Jdbc.firstRow(connection, sql, row -> {
            Map<String, String> values = new HashMap<>(FIXED);
            for (int index = 0; index < NAMES.size(); index++) {
                String value = row.getString(index + 1);
                values.put(NAMES.get(index), value.matches("\\d+") ? value : "'" + value + "'");
            }
            // MySQL derives a new session's sql_big_selects from max_join_size, and ignores the global value.
            values.put("sql_big_selects", Long.toUnsignedString(-1).equals(values.get("max_join_size")) ? "1" : "0");
            return new SessionDefaults(values);
        });
    }
}
