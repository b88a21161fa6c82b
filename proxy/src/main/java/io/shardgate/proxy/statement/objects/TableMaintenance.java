package io.shardgate.proxy.statement.objects;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.shardgate.proxy.execution.OwnResult;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.statistics.StatisticsStore;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.mysql.protocol.Row;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.statement.ObjectStatement;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs ANALYZE, CHECK, CHECKSUM, OPTIMIZE or REPAIR TABLE on every shard of a table, and merges the reports. */
public final class TableMaintenance {
    private final StatementContext context;
    private final ObjectStatement.Maintenance statement;
    private List<ColumnDefinition> columns = List.of();

    private TableMaintenance(StatementContext context, ObjectStatement.Maintenance statement) {
        this.context = context;
        this.statement = statement;
    }

    public static OkPacket run(
            StatementContext context, ObjectStatement.Maintenance statement, StatisticsStore statistics) {
        TableMaintenance maintenance = new TableMaintenance(context, statement);
        if (statement.upkeep() != ObjectStatement.Upkeep.CHECKSUM) {
            context.transactions().commit();
        }
        List<byte[] @Nullable []> rows = new ArrayList<>();
        statement.tables().forEach(table -> rows.addAll(maintenance.report(table, statistics)));
        OwnResult result = new OwnResult(context, maintenance.columns);
        rows.forEach(result::row);
        return StatementContext.DONE;
    }

    private List<byte[] @Nullable []> report(QualifiedName name, StatisticsStore statistics) {
        PlanningContext planning = context.planningContext();
        Resolution.Found found = planning.locate(name);
        Table table = found.table();
        SqlTemplate sql =
                SqlTemplate.of(statement.head(), SqlTemplate.quote(table.name().name()), statement.options());
        List<Shard> shards = found.keyspace().shardsOf(table);
        boolean checksum = statement.upkeep() == ObjectStatement.Upkeep.CHECKSUM;
        List<ShardConnection> connections = checksum
                ? context.transactions()
                        .open(table.kind() == Table.Kind.SHARDED ? shards : shards.subList(0, 1), Effects.Access.READ)
                : shards.stream().map(context.transactions()::borrow).toList();
        connections.forEach(connection -> connection.send(context.textRequest(sql, connection.shard())));
        List<byte[] @Nullable []> rows = new ArrayList<>();
        connections.forEach(connection -> rows.addAll(read(connection)));
        if (statement.upkeep() == ObjectStatement.Upkeep.ANALYZE
                && !planning.catalog().temporary().contains(table.name())) {
            statistics.refresh(table.name());
        }
        return checksum ? List.<byte[] @Nullable []>of(sum(rows)) : distinct(rows);
    }

    private List<byte[] @Nullable []> read(ShardConnection connection) {
        Reply.Rows reply = connection.readRows();
        columns = reply.columns();
        List<byte[] @Nullable []> rows = new ArrayList<>();
        reply.forEach(false, cells -> rows.add(connection.names().cells(cells)));
        return rows;
    }

    /** A table's checksum is the 32-bit sum of its rows' checksums, so the shards' checksums can be added. */
    private static byte[] @Nullable [] sum(List<byte[] @Nullable []> rows) {
        int total = 0;
        for (byte[] @Nullable [] row : rows) {
            if (row[1] == null) {
                return row;
            }
            total += Integer.parseUnsignedInt(Row.ascii(row[1]));
        }
        return new byte[][] {rows.getFirst()[0], Integer.toUnsignedString(total).getBytes(US_ASCII)};
    }

    /** Removes duplicates, and "status OK" if any shard failed, since clients take the last row as the verdict. */
    private static List<byte[] @Nullable []> distinct(List<byte[] @Nullable []> rows) {
        Map<String, byte[] @Nullable []> unique = new LinkedHashMap<>();
        rows.forEach(row -> unique.putIfAbsent(text(row[2]) + " " + text(row[3]), row));
        if (unique.keySet().stream()
                .anyMatch(
                        line -> line.startsWith("error") || (line.startsWith("status") && !line.equals("status OK")))) {
            unique.remove("status OK");
        }
        return List.copyOf(unique.values());
    }

    private static String text(byte @Nullable [] cell) {
        return cell == null ? "" : new String(cell, ISO_8859_1);
    }
}
