package io.shardgate.proxy.execution.statistics;

import static java.util.Objects.requireNonNull;

import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.client.Request;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Rendering;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.ShardSql;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Measures a condition's selectivity on one shard, by EXPLAIN or by testing it on a sample of rows. */
final class SelectivityMeter {
    private static final int ROWS_TESTED = 2048;
    private static final String SELECT = "SELECT /*+ MAX_EXECUTION_TIME(250) SET_VAR(lock_wait_timeout = 1) */";
    private static final Set<String> WHOLE_SCANS = Set.of("ALL", "index");
    private static final int EXPLAIN_TYPE = 4;
    private static final int EXPLAIN_ROWS = 9;
    private static final int EXPLAIN_FILTERED = 10;

    private final ShardConnection connection;
    private final Rendering rendering;
    private final @Nullable List<Parameter> parameters;
    private final TableSchema table;
    private final TableProfile.OnShard onShard;
    private final String alias;
    private final String from;

    SelectivityMeter(
            ShardConnection connection,
            Rendering rendering,
            @Nullable List<Parameter> parameters,
            TableProfile profile,
            String alias) {
        this.connection = connection;
        this.rendering = rendering;
        this.parameters = parameters;
        this.table = profile.schema();
        this.onShard = requireNonNull(profile.shards().get(connection.shard()));
        this.alias = SqlTemplate.quote(alias);
        this.from = "FROM " + SqlTemplate.quote(table.name().name()) + " AS " + this.alias;
    }

    double share(SqlTemplate condition) {
        double rows = Math.max(1, onShard.rows());
        List<String> plan =
                firstRow(SqlTemplate.of("EXPLAIN FORMAT=TRADITIONAL", SELECT, "1", from, "WHERE", condition));
        if (plan.get(EXPLAIN_ROWS).isEmpty()) {
            // MySQL has proved that no row matches.
            return 0;
        }
        double found = Double.parseDouble(plan.get(EXPLAIN_ROWS));
        double kept = Double.parseDouble(plan.get(EXPLAIN_FILTERED)) / 100;
        if (WHOLE_SCANS.contains(plan.get(EXPLAIN_TYPE))) {
            return sampledShare(condition).orElse(0.5 / Math.min(rows, ROWS_TESTED));
        }
        double byIndex = Math.min(1, found / rows);
        return kept == 1 || found <= ROWS_TESTED
                ? byIndex * kept
                : Math.min(byIndex, sampledShare(condition).orElse(byIndex * kept));
    }

    /** Tests the rows that follow each quantile of the primary key. Empty if no row matches. */
    private OptionalDouble sampledShare(SqlTemplate condition) {
        List<String> windows =
                onShard.rows() <= ROWS_TESTED || onShard.quantiles().isEmpty()
                        ? List.of("")
                        : Lists.map(onShard.quantiles(), this::startingAt);
        List<SqlTemplate> tests = Lists.map(
                windows,
                window -> SqlTemplate.of(
                        "(SELECT (",
                        condition,
                        ") IS TRUE AS _shardgate_met",
                        from,
                        window,
                        "LIMIT " + ROWS_TESTED / windows.size() + ")"));
        List<String> counts = firstRow(SqlTemplate.of(
                SELECT,
                "IFNULL(SUM(_shardgate_met), 0), COUNT(*) FROM (",
                SqlTemplate.join("UNION ALL", tests),
                ") AS tested LIMIT 1"));
        double met = Double.parseDouble(counts.get(0));
        return met == 0 ? OptionalDouble.empty() : OptionalDouble.of(met / Double.parseDouble(counts.get(1)));
    }

    private String startingAt(String quantile) {
        String key = alias + "."
                + SqlTemplate.quote(table.leadingKeyColumn().orElseThrow().name());
        return "WHERE " + key + " >= " + quantile + " ORDER BY " + key;
    }

    /** The cells as text, and NULL as the empty string. */
    private List<String> firstRow(SqlTemplate query) {
        ShardSql sql = rendering.render(query, connection.shard());
        boolean binary = parameters != null && sql.parameters().length > 0;
        if (binary && requireNonNull(parameters).isEmpty()) {
            throw ErrorCode.UNSUPPORTED.error("estimates before the parameters have values");
        }
        connection.send(new Request(sql.text(), binary ? sql.select(requireNonNull(parameters)) : null));
        Reply.Rows rows = connection.readRows();
        byte[] @Nullable [] cells = Row.cells(requireNonNull(rows.next()), rows.columns(), binary);
        rows.drain();
        return Lists.generate(
                cells.length,
                index -> text(cells[index], binary ? rows.columns().get(index).type() : FieldType.VAR_STRING));
    }

    private static String text(byte @Nullable [] cell, int type) {
        if (cell == null) {
            return "";
        }
        ByteBuffer number = ByteBuffer.wrap(cell).order(ByteOrder.LITTLE_ENDIAN);
        return switch (type) {
            case FieldType.LONGLONG -> Long.toString(number.getLong());
            case FieldType.FLOAT -> Float.toString(number.getFloat());
            case FieldType.DOUBLE -> Double.toString(number.getDouble());
            default -> Row.ascii(cell);
        };
    }
}
