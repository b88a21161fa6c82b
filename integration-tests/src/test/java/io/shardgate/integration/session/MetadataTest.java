package io.shardgate.integration.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.bed.Sql;
import io.shardgate.integration.bed.Twin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MetadataTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(
            Keyspace.sharded("books", 4, """
                            sharded: true
                            vindexes: {by_id: {type: hash}}
                            tables:
                              book: {column_vindexes: [{column: id, name: by_id}]}
                              genre: {type: reference}
                              ledger: {pinned: "f0"}
                            """)
                    .with(
                            "CREATE TABLE genre (id INT PRIMARY KEY, name VARCHAR(20) DEFAULT 'it''s \"é\"\\\\')",
                            "CREATE TABLE book (id BIGINT PRIMARY KEY, genre INT, kind ENUM('a', 'b'), KEY by_kind (kind), CHECK (id > 0))",
                            "CREATE TABLE ledger (id INT PRIMARY KEY) COMMENT 'on the last shard'",
                            "CREATE TABLE history (version INT PRIMARY KEY)",
                            "CREATE VIEW shelf AS SELECT id FROM book",
                            "INSERT INTO book (id) VALUES (1), (2), (3), (4), (5), (6), (7), (8)"),
            Keyspace.unsharded("office")
                    .with(
                            "CREATE TABLE desk (id INT PRIMARY KEY)",
                            "CREATE TABLE lamp (id INT PRIMARY KEY, desk INT, FOREIGN KEY (desk) REFERENCES desk (id))"));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT table_schema, table_name, table_type, table_comment FROM information_schema.tables WHERE table_schema IN ('books', 'office') ORDER BY 1, 2",
                "SELECT * FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() ORDER BY TABLE_NAME, ORDINAL_POSITION",
                "SELECT * FROM information_schema.key_column_usage WHERE table_schema = 'office' ORDER BY table_name, constraint_name",
                "SELECT * FROM information_schema.referential_constraints WHERE constraint_schema = 'office'",
                "SELECT * FROM information_schema.check_constraints WHERE constraint_schema = 'books'",
                "SELECT * FROM information_schema.schemata WHERE schema_name = 'office'",
                "SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = 'books'",
                "SELECT t.table_name, COUNT(*) FROM information_schema.tables t JOIN information_schema.columns c USING (table_schema, table_name) WHERE table_schema = 'books' GROUP BY 1 ORDER BY 1",
                "SELECT t.table_name, s.index_name FROM information_schema.tables t LEFT JOIN information_schema.statistics s ON s.table_name = t.table_name AND s.table_schema = t.table_schema WHERE t.table_schema = 'books' AND t.table_name LIKE '%k' ORDER BY 1, 2",
                "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'books' AND table_name = 'BOOK'",
                "SELECT column_name FROM information_schema.columns WHERE table_schema = 'books' AND column_name = 'KIND'",
                "SELECT b.id FROM book b JOIN information_schema.columns c ON c.ordinal_position = b.id WHERE c.table_schema = 'books' AND c.table_name = 'book' ORDER BY 1",
                "SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = 'information_schema' AND table_name = 'TABLES'",
                "SELECT * FROM information_schema.character_sets ORDER BY 1",
                "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema IN ('books') AND table_name IN ('BOOK', 'genre')",
                "SHOW TABLES",
                "SHOW FULL TABLES FROM office",
                "SHOW TABLES LIKE 'b%'",
                "SHOW FULL TABLES WHERE Table_type = 'VIEW'",
                "SHOW DATABASES LIKE 'office'",
                "SHOW FULL COLUMNS FROM genre",
                "SHOW COLUMNS FROM lamp FROM office LIKE 'd%'",
                "SHOW INDEX FROM ledger",
                "DESCRIBE office.lamp",
                "DESC book kind",
                "SHOW CHAR SET LIKE 'latin1'",
                "SHOW CREATE TABLE book",
                "SHOW CREATE TABLE office.lamp",
                "SHOW CREATE DATABASE IF NOT EXISTS books",
                "SHOW TRIGGERS",
                "SHOW EVENTS",
                "SHOW PROCEDURE STATUS WHERE Db = 'office'",
                "CHECKSUM TABLE book, genre, office.desk",
                "CHECK TABLE book, ledger, missing",
                "OPTIMIZE TABLE book"
            })
    void describesKeyspacesAsMysqlDescribesDatabases(String sql, Twin twin) {
        twin.assertSameRows(sql);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SHOW FULL TABLES FROM office",
                "SHOW DATABASES LIKE 'office'",
                "SHOW TABLE STATUS LIKE 'none'",
                "SHOW TRIGGERS",
                "SHOW EVENTS",
                "SHOW FUNCTION STATUS LIKE 'none'",
                "SHOW VARIABLES LIKE 'autocommit'",
                "SHOW GLOBAL STATUS LIKE 'none'"
            })
    void definesAListingsColumnsAsMysqlDoes(String sql, Twin twin) {
        twin.assertSame(sql);
        twin.assertSame(Sql.prepared(sql));
    }

    @Test
    void showsNothingButKeyspaces(Twin twin) {
        assertThat(twin.ask("SHOW DATABASES").column(0)).containsExactly("books", "office");
        assertThat(twin.ask("SELECT DISTINCT table_schema FROM information_schema.tables")
                        .column(0))
                .containsExactly("books", "office");
        assertThat(twin.ask("SELECT * FROM information_schema.routines").rows()).isEmpty();
        assertThat(twin.ask("SELECT * FROM information_schema.files").rows()).isEmpty();
        twin.assertRefused("SELECT * FROM information_schema.innodb_tables", "one MySQL server");
        twin.assertRefused("SELECT * FROM performance_schema.threads", "one MySQL server");
        twin.assertRefused(
                "CREATE VIEW office.names AS SELECT table_name FROM information_schema.tables", "system table");
        twin.assertRefused("SHOW COLUMNS FROM book WHERE Field IN (SELECT user FROM mysql.user)", "subquery");
        twin.assertRefused("SHOW CREATE TABLE mysql.user", "mysql");
        twin.assertSameError("SELECT * FROM information_schema.nothing", 1109);
        assertThat(twin.assertSameError("DESCRIBE missing", 1146).message()).contains("books.missing");
    }

    @Test
    void namesAViewAsTheOriginOfItsColumns(Twin twin) {
        twin.assertAllSame("SELECT s.id AS number FROM shelf s", "SELECT * FROM shelf WHERE id = 4");
        twin.assertSame(Sql.prepared("SELECT * FROM shelf WHERE id = ?", 4));
    }

    @Test
    void addsUpTheSizesOfShardedTables(Twin twin) {
        twin.assertSameRows("ANALYZE TABLE book");
        twin.assertSame("SET information_schema_stats_expiry = 0");

        assertThat(twin.ask("SHOW TABLE STATUS LIKE 'book'").column(4)).containsExactly("8");
    }

    @Test
    void takesParametersAndADefaultDatabase(Twin twin) {
        Sql tables = Sql.prepared(
                "SELECT table_name FROM information_schema.tables WHERE table_schema = ? AND table_name LIKE ?",
                "office",
                "l%");
        assertThat(twin.ask(tables).column(0)).containsExactly("lamp");

        twin.assertSame("USE information_schema");
        twin.assertSameRows("SELECT DATABASE(), table_name FROM tables WHERE table_schema = 'office' ORDER BY 2");
    }

    @Test
    void showsTheVariablesThatTheProxyHolds(Twin twin) {
        twin.assertAllSame("SET autocommit = 0, wait_timeout = 77, sql_select_limit = 50, time_zone = '+02:00'");

        twin.assertSameRows(
                "SHOW VARIABLES WHERE Variable_name IN ('autocommit', 'wait_timeout', 'time_zone', 'net_write_timeout', 'sql_select_limit', 'character_set_results')");
        twin.assertSameRows("SHOW GLOBAL VARIABLES LIKE 'wait\\_timeout'");
        twin.assertSameRows("SELECT @@autocommit, @@wait_timeout, @@net_write_timeout");
    }

    @Test
    void explainsWithKeyspaceNames(Twin twin) {
        assertThat(twin.ask("EXPLAIN SELECT * FROM book WHERE id = 3").column(4))
                .containsExactly("const");
        assertThat(twin.ask("EXPLAIN FORMAT=JSON SELECT * FROM book WHERE genre = 3")
                        .column(0)
                        .getFirst())
                .contains("`books`.`book`")
                .doesNotContain("books_");
        assertThat(twin.ask("EXPLAIN SELECT * FROM book JOIN office.desk USING (id)")
                        .columnNames())
                .containsExactly("plan");
    }

    @Test
    void acceptsWhatADumpSaysOfDatabases(Twin twin) {
        twin.assertSame("CREATE DATABASE /*!32312 IF NOT EXISTS*/ `office` /*!40100 DEFAULT CHARACTER SET utf8mb4 */");
        twin.assertSameError("CREATE DATABASE office", 1007);
        twin.assertSame("ALTER DATABASE books CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci");

        assertThat(twin.ask("CREATE DATABASE other").failure().number()).isEqualTo(1227);
        assertThat(twin.ask("DROP DATABASE office").failure().number()).isEqualTo(1227);
    }
}
