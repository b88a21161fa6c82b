package io.shardgate.proxy.statement.show;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.infoschema.ShardText;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.statement.query.QueryRunner;
import io.shardgate.routing.planner.statement.Show;
import io.shardgate.routing.semantics.binding.SystemTable;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import org.jspecify.annotations.Nullable;

/** SHOW TABLES, SHOW VARIABLES and other listings, which are rewritten as queries of system tables, as in MySQL. */
public final class Listings {
    private Listings() {}

    /**
     * The system table behind a listing.
     *
     * @param nameColumn the column that LIKE tests
     * @param schemaColumn the column that holds the keyspace, if the listing is of one keyspace
     */
    private record Source(
            String table,
            String columns,
            String nameColumn,
            @Nullable String schemaColumn,
            String order,
            String condition) {
        Source(String table, String columns, String nameColumn, @Nullable String schemaColumn) {
            this(table, columns, nameColumn, schemaColumn, nameColumn, "TRUE");
        }
    }

    public static OkPacket run(StatementContext context, Show.Listing listing, QueryRunner queries) {
        Tokens tokens = context.tokens();
        Span filter = listing.filter();
        boolean like = !filter.isEmpty() && tokens.is(filter.from(), "LIKE");
        SqlTemplate operand = SqlTemplate.of(new Span(Math.min(filter.from() + 1, filter.to()), filter.to()));
        Source source = source(context, listing, like ? " (" + tokens.name(filter.from() + 1) + ")" : "");
        String ofKeyspace = source.schemaColumn() == null
                ? ""
                : " AND %s = %s".formatted(source.schemaColumn(), ShardText.literal(keyspace(context, listing)));
        // The huge LIMIT makes MySQL keep the derived table's order, and leaves sql_select_limit to the outer query.
        SqlTemplate query = SqlTemplate.of(
                "SELECT * FROM (SELECT %s FROM %s WHERE %s%s"
                        .formatted(source.columns(), source.table(), source.condition(), ofKeyspace),
                like ? SqlTemplate.of("AND " + source.nameColumn() + " LIKE", operand) : SqlTemplate.EMPTY,
                "ORDER BY %s LIMIT %s) AS `%s`".formatted(source.order(), Long.MAX_VALUE, listing.subject()),
                like || filter.isEmpty() ? SqlTemplate.EMPTY : SqlTemplate.of("WHERE", operand));
        context.answer().addOrigin(new ListingColumns(context, listing, source.schemaColumn() != null)::restore);
        return queries.run(context.derive(query, context.answer()));
    }

    private static String keyspace(StatementContext context, Show.Listing listing) {
        String named = listing.keyspace() != null
                ? listing.keyspace()
                : context.session().keyspace();
        return SystemTable.INFORMATION_SCHEMA.equalsIgnoreCase(named)
                ? SystemTable.INFORMATION_SCHEMA
                : context.keyspace(named).name();
    }

    private static Source source(StatementContext context, Show.Listing listing, String pattern) {
        return switch (listing.subject()) {
            case DATABASES ->
                new Source(
                        "information_schema.SCHEMATA",
                        "SCHEMA_NAME AS " + heading("Database" + pattern),
                        "SCHEMA_NAME",
                        null);
            case TABLES ->
                new Source(
                        "information_schema.TABLES",
                        "TABLE_NAME AS " + heading("Tables_in_" + keyspace(context, listing) + pattern)
                                + (listing.full() ? ", TABLE_TYPE AS Table_type" : ""),
                        "TABLE_NAME",
                        "TABLE_SCHEMA");
            case TABLE_STATUS -> new Source("information_schema.TABLES", """
                    TABLE_NAME AS Name, ENGINE AS Engine, VERSION AS Version, ROW_FORMAT AS Row_format,
                    TABLE_ROWS AS `Rows`, AVG_ROW_LENGTH AS Avg_row_length, DATA_LENGTH AS Data_length,
                    MAX_DATA_LENGTH AS Max_data_length, INDEX_LENGTH AS Index_length, DATA_FREE AS Data_free,
                    AUTO_INCREMENT AS Auto_increment, CREATE_TIME AS Create_time, UPDATE_TIME AS Update_time,
                    CHECK_TIME AS Check_time, TABLE_COLLATION AS Collation, CHECKSUM AS Checksum,
                    CREATE_OPTIONS AS Create_options, TABLE_COMMENT AS Comment""", "TABLE_NAME", "TABLE_SCHEMA");
            case TRIGGERS ->
                new Source(
                        "information_schema.TRIGGERS",
                        """
                    TRIGGER_NAME AS `Trigger`, EVENT_MANIPULATION AS Event, EVENT_OBJECT_TABLE AS `Table`,
                    ACTION_STATEMENT AS Statement, ACTION_TIMING AS Timing, CREATED AS Created, SQL_MODE AS sql_mode,
                    DEFINER AS Definer, """ + CHARACTER_SETS,
                        "EVENT_OBJECT_TABLE",
                        "TRIGGER_SCHEMA",
                        "EVENT_OBJECT_TABLE, EVENT_MANIPULATION, ACTION_TIMING, ACTION_ORDER",
                        "TRUE");
            case EVENTS -> new Source("information_schema.EVENTS", """
                    EVENT_SCHEMA AS Db, EVENT_NAME AS Name, DEFINER AS Definer, TIME_ZONE AS `Time zone`,
                    EVENT_TYPE AS Type, EXECUTE_AT AS `Execute at`, INTERVAL_VALUE AS `Interval value`,
                    INTERVAL_FIELD AS `Interval field`, STARTS AS Starts, ENDS AS Ends, STATUS AS Status,
                    ORIGINATOR AS Originator, """ + CHARACTER_SETS, "EVENT_NAME", "EVENT_SCHEMA");
            case PROCEDURE_STATUS -> routines("PROCEDURE");
            case FUNCTION_STATUS -> routines("FUNCTION");
            case PROCESSLIST ->
                new Source(
                        "information_schema.PROCESSLIST",
                        "ID AS Id, USER AS User, HOST AS Host, DB AS db, COMMAND AS Command, TIME AS Time, STATE AS State, "
                                + (listing.full() ? "INFO" : "LEFT(INFO, 100)") + " AS Info",
                        "ID",
                        null);
            case SESSION_VARIABLES, GLOBAL_VARIABLES, SESSION_STATUS, GLOBAL_STATUS ->
                new Source(
                        "performance_schema." + listing.subject(),
                        "VARIABLE_NAME AS Variable_name, VARIABLE_VALUE AS Value",
                        "VARIABLE_NAME",
                        null);
        };
    }

    private static final String CHARACTER_SETS = " CHARACTER_SET_CLIENT AS character_set_client,"
            + " COLLATION_CONNECTION AS collation_connection, DATABASE_COLLATION AS `Database Collation`";

    private static Source routines(String type) {
        return new Source(
                "information_schema.ROUTINES",
                """
                ROUTINE_SCHEMA AS Db, ROUTINE_NAME AS Name, ROUTINE_TYPE AS Type, EXTERNAL_LANGUAGE AS Language,
                DEFINER AS Definer, LAST_ALTERED AS Modified, CREATED AS Created, SECURITY_TYPE AS Security_type,
                ROUTINE_COMMENT AS Comment, """ + CHARACTER_SETS,
                "ROUTINE_NAME",
                null,
                "ROUTINE_SCHEMA, ROUTINE_NAME",
                "ROUTINE_TYPE = '" + type + "'");
    }

    /** Cuts the heading to 64 characters, the limit for a derived table's column name. */
    private static String heading(String text) {
        return SqlTemplate.quote(text.substring(0, Math.min(text.length(), 64)).stripTrailing());
    }
}
