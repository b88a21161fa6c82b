package io.shardgate.integration.tpch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.jdbc.JdbcStatement;
import io.shardgate.integration.rig.Endpoint;
import io.shardgate.proxy.config.Topology;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.key.ColumnType;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.key.Value;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.ByteArrayInputStream;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Loads the rows into the plain database and, by their vindex, straight into the shards. */
final class TpchLoader {
    private static final int BATCH_ROWS = 100_000;
    private static final ColumnType KEY = new ColumnType("int", "int", false, 0, 10, 0, null, null);

    private final Endpoint mysql;
    private final Keyspace keyspace;
    /** The shards' databases in their order, then the plain one. */
    private final List<String> databases;

    TpchLoader(Endpoint mysql, Topology topology, String keyspace, String plainDatabase) {
        this.mysql = mysql;
        this.keyspace = topology.vschema().keyspace(keyspace).orElseThrow();
        this.databases = Stream.concat(
                        this.keyspace.shards().stream()
                                .map(shard -> topology.location(shard).database()),
                        Stream.of(plainDatabase))
                .toList();
    }

    void load(double scale) {
        databases.forEach(
                database -> mysql.execute("", "DROP DATABASE IF EXISTS " + database, "CREATE DATABASE " + database));
        for (TpchSchema table : TpchSchema.values()) {
            System.err.println("Loading " + table.tableName());
            databases.forEach(database -> mysql.execute(database, table.create()));
            Iterator<? extends TpchEntity> rows = TpchTable.getTable(table.tableName())
                    .createGenerator(scale, 1, 1)
                    .iterator();
            while (rows.hasNext()) {
                List<StringBuilder> batches = deal(table, rows);
                inEachDatabase(index -> send(databases.get(index), table, batches.get(index)));
            }
            inEachDatabase(index -> run(databases.get(index), table.addIndexes(), ""));
            inEachDatabase(index -> run(databases.get(index), "ANALYZE TABLE " + table.tableName(), ""));
        }
    }

    private List<StringBuilder> deal(TpchSchema table, Iterator<? extends TpchEntity> rows) {
        List<StringBuilder> batches =
                Stream.generate(StringBuilder::new).limit(databases.size()).toList();
        List<KeyMapper> mappers = keyspace.table(table.tableName()).orElseThrow().columnVindexes().stream()
                .map(vindex -> KeyMapper.of(vindex, List.of(KEY)))
                .toList();
        for (int count = 0; count < BATCH_ROWS && rows.hasNext(); count++) {
            String line = rows.next().toLine() + "\n";
            if (table.isReference()) {
                batches.forEach(batch -> batch.append(line));
            } else {
                Value key = new Value.Exact(new BigDecimal(line.substring(0, line.indexOf('|'))));
                batches.get(keyspace.shardOf(mappers.getFirst().placeStored(List.of(key))))
                        .append(line);
                batches.getLast().append(line);
            }
        }
        return batches;
    }

    private void send(String database, TpchSchema table, StringBuilder lines) {
        run(
                database,
                "LOAD DATA LOCAL INFILE 'rows' INTO TABLE " + table.tableName()
                        + " FIELDS TERMINATED BY '|' LINES TERMINATED BY '|\\n'",
                lines.toString());
    }

    private void run(String database, String sql, String file) {
        try (Connection connection = mysql.connect(database, "allowLoadLocalInfile=true", "socketTimeout=0");
                Statement statement = connection.createStatement()) {
            statement
                    .unwrap(JdbcStatement.class)
                    .setLocalInfileInputStream(new ByteArrayInputStream(file.getBytes(UTF_8)));
            statement.execute(sql);
            // LOCAL turns errors in the data into warnings.
            if (statement.getWarnings() != null) {
                throw statement.getWarnings();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(sql + ": " + e.getMessage(), e);
        }
    }

    private void inEachDatabase(IntConsumer step) {
        IntStream.range(0, databases.size()).parallel().forEach(step);
    }
}
