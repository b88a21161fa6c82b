package io.shardgate.routing.planner;

import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.statistics.ColumnStatistics;
import io.shardgate.routing.planner.statistics.Statistics;
import io.shardgate.routing.planner.statistics.TableStatistics;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.key.ColumnType;
import io.shardgate.vschema.load.VSchemaLoader;
import io.shardgate.vschema.yaml.YamlNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A catalog with fixed statistics, so that plans can be made without a server. */
final class SampleShop implements Statistics {
    private static final String VSCHEMA = """
            sharded: true
            vindexes:
              hash: {type: hash}
              xxhash: {type: xxhash}
              by_day: {type: range, params: {boundaries: "2024-04-01,2024-07-01,2024-10-01"}}
            tables:
              customer: {column_vindexes: [{column: id, name: hash}]}
              orders: {column_vindexes: [{column: customer_id, name: hash}]}
              item: {column_vindexes: [{column: order_id, name: xxhash}]}
              product: {column_vindexes: [{column: id, name: hash}]}
              visit: {column_vindexes: [{column: day, name: by_day}]}
              country: {type: reference}
              store_returns: {column_vindexes: [{column: sr_item_sk, name: hash}]}
              buyer: {column_vindexes: [{column: c_id, name: hash}]}
              store: {type: reference}
              date_dim: {type: reference}
            """;

    /** Name and rows, then each column's name, type and distinct values. The first column is the primary key. */
    private static final String TABLES = """
            shop.customer 1000000 id bigint 1000000 name varchar 900000 country_id int 50 referrer_id bigint 200000
            shop.orders 5000000 id bigint 5000000 customer_id bigint 800000 status varchar 4 total decimal 90000 placed datetime 4000000
            shop.item 20000000 id bigint 20000000 order_id bigint 5000000 product_id bigint 5000 quantity int 20 weight double 1000
            shop.product 5000 id bigint 5000 title varchar 5000 price decimal 900
            shop.visit 9000000 id bigint 9000000 day date 365 customer_id bigint 700000
            shop.country 50 id int 50 name varchar 50
            shop.store_returns 30000000 sr_id bigint 30000000 sr_item_sk int 100000 sr_customer_sk int 10000000 sr_store_sk int 200 sr_returned_date_sk int 2000 sr_fee decimal 9000
            shop.buyer 10000000 c_id bigint 10000000 c_customer_sk int 10000000 c_customer_id varchar 10000000
            shop.store 400 s_store_sk int 400 s_state varchar 9
            shop.date_dim 2000 d_date_sk int 2000 d_year int 6
            books.invoice 300 id bigint 300 order_id bigint 300
            """;

    private static final double SELECTIVITY = 0.2;
    private static final double ROWS_OF_ONE_KEY = 5;

    private final Map<TableName, TableSchema> schemas = new HashMap<>();
    private final Map<TableName, TableStatistics> statistics = new HashMap<>();
    private final Catalog catalog;

    SampleShop() {
        TABLES.lines().map(line -> List.of(line.split(" ", -1))).forEach(this::addTable);
        catalog = new Catalog(
                new VSchemaLoader()
                        .addKeyspace(
                                "shop",
                                yaml(VSCHEMA),
                                yaml("[-40, 40-80, 80-c0, c0-]").list())
                        .addKeyspace("books", null, List.of(yaml("0")))
                        .load(),
                schemas);
    }

    Catalog catalog() {
        return catalog;
    }

    private static YamlNode yaml(String text) {
        return YamlNode.parse(text, Path.of("sample.yaml"));
    }

    private void addTable(List<String> words) {
        TableName name = new TableName(
                words.getFirst().replaceFirst("\\..*", ""), words.getFirst().replaceFirst(".*\\.", ""));
        List<ColumnSchema> columns = new ArrayList<>();
        Map<String, ColumnStatistics> figures = new HashMap<>();
        for (int index = 2; index < words.size(); index += 3) {
            columns.add(new ColumnSchema(
                    words.get(index),
                    type(words.get(index + 1)),
                    words.get(index).startsWith("referrer"),
                    null,
                    false,
                    null,
                    false,
                    false));
            figures.put(
                    words.get(index), new ColumnStatistics(Double.parseDouble(words.get(index + 2)), 0, 8, List.of()));
        }
        IndexSchema key =
                new IndexSchema("PRIMARY", IndexSchema.Kind.PRIMARY, List.of(new IndexSchema.Part(words.get(2))));
        schemas.put(name, new TableSchema(name, columns, List.of(key)));
        statistics.put(name, new TableStatistics(Double.parseDouble(words.get(1)), figures));
    }

    private static ColumnType type(String name) {
        return switch (name) {
            case "varchar" -> new ColumnType(name, "varchar(40)", false, 40, 0, 0, "utf8mb4", "utf8mb4_0900_ai_ci");
            case "decimal" -> new ColumnType(name, "decimal(10,2)", false, 0, 10, 2, null, null);
            default -> new ColumnType(name, name, false, 0, 0, 0, null, null);
        };
    }

    @Override
    public TableStatistics of(TableName table) {
        return statistics.get(table);
    }

    @Override
    public double matchingRows(TableName table, String alias, Route route, SqlTemplate condition) {
        return route.rank() == Route.Rank.UNIQUE_VALUE && !route.keys().isEmpty()
                ? ROWS_OF_ONE_KEY
                : of(table).rows() * SELECTIVITY;
    }
}
