package io.shardgate.proxy.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.planner.statement.StatementReader;
import io.shardgate.routing.sql.hints.Hint;
import io.shardgate.routing.sql.hints.HintComment;
import io.shardgate.routing.sql.hints.HintParser;
import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Directives;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.MysqlCharset;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.parser.DmlParser;
import io.shardgate.vschema.key.Value;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What must hold for any text that a client sends. An input's first byte chooses the character set and sql_mode. */
final class SqlChecks {
    private static final List<Dialect> DIALECTS = Stream.of(
                    "utf8mb4", "latin1", "sjis", "gbk", "big5", "cp932", "gb18030", "euckr", "ujis", "binary")
            .map(name -> Dialect.DEFAULT.withCharset(MysqlCharset.named(name).orElseThrow()))
            .flatMap(dialect -> Stream.of("", "ANSI,HIGH_NOT_PRECEDENCE", "NO_BACKSLASH_ESCAPES")
                    .map(dialect::withSqlMode))
            .toList();

    static final List<byte[]> STATEMENTS = seeds("""
            SELECT /*+ MAPJOIN(b) */ DISTINCT a.*, `b``c` AS 'x', 'it''s\\n' "表", -1.5e3, x'5c', b'01', _latin1 'é' FROM k.a LEFT JOIN b USE VINDEX (v) USING (id) -- end
            /*vt+ QUERY_TIMEOUT_MS=5 */ SELECT /*!80000 1 + */ /*!99999 no */ @a := @@session.sql_mode, @'b', ?; DO 1 # end
            WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 5) (TABLE t) EXCEPT VALUES ROW(1) ORDER BY 1 DESC LIMIT 1, 2
            SELECT CASE a WHEN 1 THEN DATE '2020-01-01' + INTERVAL 1 DAY ELSE j->>'$.a' END, SUM(DISTINCT b) OVER w FROM (SELECT 1) d GROUP BY a WITH ROLLUP HAVING NOT a WINDOW w AS (PARTITION BY a ROWS 1 PRECEDING) FOR UPDATE SKIP LOCKED
            SELECT CAST(a AS CHAR(3)), TRIM(BOTH 'x' FROM b), GROUP_CONCAT(c ORDER BY d SEPARATOR ','), MATCH (e) AGAINST ('f') INTO @a FROM t, LATERAL (SELECT 1) l, JSON_TABLE(j, '$' COLUMNS (i INT PATH '$')) j WHERE (a, b) IN ((1, 2)) XOR c BETWEEN 1 AND 2 OR d NOT LIKE 'e' ESCAPE '!' AND f IS NOT NULL AND g > ALL (SELECT 1) AND EXISTS (TABLE u)
            INSERT IGNORE INTO t (a, b) VALUES (1, DEFAULT), (?, N'x') AS n ON DUPLICATE KEY UPDATE b = n.b
            UPDATE t JOIN u ON t.a <=> u.a SET t.b = DEFAULT WHERE t.c IN (1, 'x', NULL)
            DELETE t FROM t PARTITION (p) NATURAL JOIN u WHERE a REGEXP 'b'
            SET NAMES gbk COLLATE gbk_bin, @a = 1, SESSION sql_mode = DEFAULT, @@autocommit := ON
            SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY; START TRANSACTION WITH CONSISTENT SNAPSHOT; ROLLBACK TO SAVEPOINT s; COMMIT AND NO CHAIN
            SHOW FULL COLUMNS FROM t IN k LIKE 'a%'; SHOW CREATE TABLE k.t; SHOW WARNINGS LIMIT 1, 2; SHOW TABLE STATUS WHERE 1; USE `k:-80`
            PREPARE s FROM 'SELECT ?'; EXECUTE s USING @a; DEALLOCATE PREPARE s; KILL QUERY 7; GET DIAGNOSTICS CONDITION 1 @a = MESSAGE_TEXT
            LOCK TABLES t AS a READ, u WRITE; UNLOCK TABLES; CALL k.p(1, @a); ANALYZE TABLE t, u; SELECT NEXT 5 VALUES FROM s
            EXPLAIN FORMAT=JSON SELECT 1; VEXPLAIN QUERIES SELECT 1; DESCRIBE t a
            LOAD DATA LOCAL INFILE 'f' REPLACE INTO TABLE t CHARACTER SET latin1 FIELDS TERMINATED BY ',' ENCLOSED BY '"' LINES TERMINATED BY 0x0a IGNORE 1 LINES (a, @b) SET c = @b
            CREATE TABLE IF NOT EXISTS t (a INT PRIMARY KEY AUTO_INCREMENT, b TEXT, UNIQUE KEY u (b(3)), FOREIGN KEY (a) REFERENCES k.u (a) ON DELETE CASCADE) ENGINE=InnoDB
            ALTER TABLE t ADD COLUMN c INT, DROP INDEX u, RENAME TO v; RENAME TABLE a TO b; DROP TABLE IF EXISTS a, b; TRUNCATE t; CREATE UNIQUE INDEX i ON t (a)
            CREATE OR REPLACE VIEW v (a) AS SELECT 1; CREATE TEMPORARY TABLE t AS SELECT 1; CREATE DATABASE k
            CREATE DEFINER = 'a'@'%' PROCEDURE p(IN a INT) BEGIN IF a THEN SELECT 1; END IF; END; DROP PROCEDURE p
            """);

    static final List<byte[]> HINTS = seeds("""
            MAPJOIN(a, k.b@sel$2) NO_INDEX(a i), BROADCAST(@x `a``b` c) blockname(x)
            REDISTRIBUTE(a) SET_VAR(sql_mode = 'a)b') skew(t (c) (1 -2.5e3 NULL 'it''s \\\\ 表'))
            skew(@b (t1 t2) (c d) ((1 'x') (TRUE .5)))
            """);

    private SqlChecks() {}

    /** Tokens lie in order, each can be read, and the text that a shard is sent has the same ones. */
    static void lexer(byte[] input) {
        eachStatement(input, tokens -> {
            readAll(tokens);
            Tokens again = Lexer.lex(tokens.text(), tokens.textStart(), tokens.textEnd(), tokens.dialect());
            assertThat(again.nextStatement()).isEqualTo(-1);
            assertThat(again.shape()).isEqualTo(tokens.shape());
            assertThat(Directives.of(again)).isEqualTo(Directives.of(tokens));
        });
    }

    static void statements(byte[] input) {
        eachStatement(input, tokens -> {
            if (StatementReader.read(tokens) instanceof Statement.Data) {
                DmlParser.parse(tokens);
            }
        });
    }

    /** Hints never fail a statement. What is left for MySQL stays one comment, and a hot value one constant. */
    static void hints(byte[] input) {
        Dialect dialect = dialect(input);
        Tokens tokens = Lexer.lex("SELECT /*+" + dialect.charset().decode(input, 1, input.length) + "*/", dialect);
        try {
            HintComment comment = HintParser.parse(tokens, 1);
            Tokens sent = Lexer.lex("SELECT " + comment.forMysql() + " 1", dialect);
            assertThat(sent.count()).isEqualTo(comment.forMysql().isEmpty() ? 2 : 3);
            for (Hint hint : comment.ours()) {
                if (hint instanceof Hint.Skew skew) {
                    skew.values().forEach(group -> group.forEach(value -> assertIsConstant(Lexer.lex(value, dialect))));
                }
            }
        } catch (SqlError refusal) {
            throw new AssertionError(refusal);
        }
    }

    private static void assertIsConstant(Tokens tokens) {
        assertThat(Constants.end(tokens, 0)).isEqualTo(tokens.count());
    }

    private static void readAll(Tokens tokens) {
        int position = tokens.textStart();
        for (int index = 0; index < tokens.count(); index++) {
            assertThat(tokens.start(index)).isBetween(position, tokens.end(index) - 1);
            position = tokens.end(index);
            tokens.name(index);
            Constants.read(tokens, index, Constants.end(tokens, index), parameter -> new Value.Null());
            if (tokens.kind(index).isFolded()) {
                readAll(tokens.unfold(index));
            }
        }
        assertThat(position).isLessThanOrEqualTo(tokens.textEnd());
    }

    private static void eachStatement(byte[] input, Consumer<Tokens> check) {
        Dialect dialect = dialect(input);
        for (int position = 1; position > 0; ) {
            Tokens tokens = Lexer.lex(input, position, input.length, dialect);
            check.accept(tokens);
            assertThat(tokens.nextStatement() < 0 || tokens.nextStatement() > position)
                    .isTrue();
            position = tokens.nextStatement();
        }
    }

    private static Dialect dialect(byte[] input) {
        return DIALECTS.get(new PayloadReader(input).int1() % DIALECTS.size());
    }

    private static List<byte[]> seeds(String lines) {
        return lines.lines().map(line -> ("\0" + line).getBytes(UTF_8)).toList();
    }
}
