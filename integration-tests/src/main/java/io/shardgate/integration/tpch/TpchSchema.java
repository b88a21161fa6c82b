package io.shardgate.integration.tpch;

import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The specification's tables, with an index for each primary and foreign key. A table's first column shards it. */
enum TpchSchema {
    REGION("r_regionkey INT, r_name CHAR(25), r_comment VARCHAR(152)", "r_regionkey"),
    NATION("n_nationkey INT, n_name CHAR(25), n_regionkey INT, n_comment VARCHAR(152)", "n_nationkey", "n_regionkey"),
    SUPPLIER(
            "s_suppkey INT, s_name CHAR(25), s_address VARCHAR(40), s_nationkey INT, s_phone CHAR(15),"
                    + " s_acctbal DECIMAL(15,2), s_comment VARCHAR(101)",
            "s_suppkey",
            "s_nationkey"),
    CUSTOMER(
            "c_custkey INT, c_name VARCHAR(25), c_address VARCHAR(40), c_nationkey INT, c_phone CHAR(15),"
                    + " c_acctbal DECIMAL(15,2), c_mktsegment CHAR(10), c_comment VARCHAR(117)",
            "c_custkey",
            "c_nationkey"),
    PART(
            "p_partkey INT, p_name VARCHAR(55), p_mfgr CHAR(25), p_brand CHAR(10), p_type VARCHAR(25), p_size INT,"
                    + " p_container CHAR(10), p_retailprice DECIMAL(15,2), p_comment VARCHAR(23)",
            "p_partkey"),
    PARTSUPP(
            "ps_partkey INT, ps_suppkey INT, ps_availqty INT, ps_supplycost DECIMAL(15,2), ps_comment VARCHAR(199)",
            "ps_partkey, ps_suppkey",
            "ps_suppkey"),
    ORDERS(
            "o_orderkey INT, o_custkey INT, o_orderstatus CHAR(1), o_totalprice DECIMAL(15,2), o_orderdate DATE,"
                    + " o_orderpriority CHAR(15), o_clerk CHAR(15), o_shippriority INT, o_comment VARCHAR(79)",
            "o_orderkey",
            "o_custkey"),
    LINEITEM(
            "l_orderkey INT, l_partkey INT, l_suppkey INT, l_linenumber INT, l_quantity DECIMAL(15,2),"
                    + " l_extendedprice DECIMAL(15,2), l_discount DECIMAL(15,2), l_tax DECIMAL(15,2), l_returnflag CHAR(1),"
                    + " l_linestatus CHAR(1), l_shipdate DATE, l_commitdate DATE, l_receiptdate DATE, l_shipinstruct CHAR(25),"
                    + " l_shipmode CHAR(10), l_comment VARCHAR(44)",
            "l_orderkey, l_linenumber",
            "l_partkey, l_suppkey",
            "l_suppkey");

    private final String columns;
    private final String primaryKey;
    private final String indexes;

    TpchSchema(String columns, String primaryKey, String... foreignKeys) {
        this.columns = columns;
        this.primaryKey = primaryKey;
        this.indexes =
                Stream.of(foreignKeys).map(key -> "ADD KEY (" + key + ")").collect(Collectors.joining(", "));
    }

    static String vschema() {
        return Stream.of(values())
                .map(table -> "  " + table.tableName()
                        + (table.isReference()
                                ? ": {type: reference}"
                                : ": {column_vindexes: [{column: " + table.columns.replaceFirst(" .*", "")
                                        + ", name: by_key}]}"))
                .collect(Collectors.joining("\n", "sharded: true\nvindexes: {by_key: {type: xxhash}}\ntables:\n", ""));
    }

    String tableName() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean isReference() {
        return this == REGION || this == NATION;
    }

    String create() {
        return "CREATE TABLE %s (%s NOT NULL, PRIMARY KEY (%s))"
                .formatted(tableName(), columns.replace(", ", " NOT NULL, "), primaryKey);
    }

    /** Sorting a full table's keys is quicker than keeping the indexes up row by row. */
    String addIndexes() {
        return "ALTER TABLE " + tableName() + " " + indexes;
    }
}
