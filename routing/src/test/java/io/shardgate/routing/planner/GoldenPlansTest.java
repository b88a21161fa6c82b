package io.shardgate.routing.planner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Inline;
import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.Plan;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.plan.Rendering;
import io.shardgate.routing.plan.explain.Outline;
import io.shardgate.routing.plan.explain.PlanOutline;
import io.shardgate.routing.plan.route.Arguments;
import io.shardgate.routing.plan.route.Location;
import io.shardgate.routing.planner.exchange.JoinSettings;
import io.shardgate.routing.planner.exchange.PlannerInputs;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.splice.SqlWriter;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.key.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each file under {@code plans/} holds statements, on lines that start with {@code >}, each followed by its plan or
 * refusal. On a mismatch the new file is written beside the old, as {@code .actual}, for review.
 */
class GoldenPlansTest {
    private static final SampleShop SHOP = new SampleShop();
    private static final PlanningContext CONTEXT = new PlanningContext(SHOP.catalog(), "shop");
    private static final PlannerInputs ADVICE = new PlannerInputs(
            (keyspace, query) -> Optional.empty(), SHOP, new PlannerInputs.Key(0, JoinSettings.DEFAULT, true));

    @ParameterizedTest
    @ValueSource(strings = {"route", "scatter", "exchange", "joins", "skew", "writes", "refusals"})
    void plansAreAsRecorded(String name) throws IOException {
        Path file = Path.of("src/test/resources/plans", name + ".txt");
        String recorded = Files.readString(file);
        String actual = recorded.lines()
                .filter(line -> line.startsWith("> ") || line.startsWith("# "))
                .map(line -> line + "\n" + (line.startsWith("> ") ? plan(line.substring(2)) + "\n\n" : ""))
                .collect(Collectors.joining());
        if (!actual.equals(recorded)) {
            Files.writeString(file.resolveSibling(name + ".actual"), actual);
        }
        assertThat(actual).isEqualTo(recorded);
    }

    @Test
    void statementsThatDifferOnlyInLiteralsShareAPlan() {
        Planner planner = new Planner(10);
        Plan plan = planner.plan(lex("SELECT * FROM customer WHERE id IN (1, 2) AND name = 'a'"), CONTEXT);

        assertThat(planner.cached(lex("SELECT * FROM customer  WHERE id IN (7, 8, 9) AND name = 'b' -- x"), CONTEXT))
                .isSameAs(plan);
        assertThat(planner.cached(lex("SELECT * FROM customer WHERE id IN (1, 2) OR name = 'a'"), CONTEXT))
                .isNull();
    }

    @Test
    void aStatementOnAnOlderCatalogLeavesTheNewerPlansCached() {
        Planner planner = new Planner(10);
        Tokens tokens = lex("SELECT * FROM customer WHERE id = 1");
        PlanningContext newer = new PlanningContext(
                new Catalog(SHOP.catalog().vschema(), SHOP.catalog().tables()), "shop");
        planner.plan(tokens, CONTEXT);
        assertThat(planner.cached(tokens, newer)).isNull();

        Plan current = planner.plan(tokens, newer);
        assertThat(planner.cached(tokens, CONTEXT)).isNull();
        assertThat(planner.plan(tokens, CONTEXT)).isNotSameAs(current);
        assertThat(planner.cached(tokens, newer)).isSameAs(current);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT * FROM customer WHERE id = 1                                  | ALWAYS
            UPDATE customer SET name = NOW() WHERE id = 1                        | ALWAYS
            SELECT /*+ SET_VAR(sql_select_limit = 1) */ * FROM customer          | ON_ONE_SHARD
            SELECT @name := name FROM customer WHERE id = 1                      | NEVER
            SELECT SQL_CALC_FOUND_ROWS * FROM customer WHERE id = 1              | NEVER
            SELECT LAST_INSERT_ID(id) FROM customer WHERE id = 1                 | NEVER
            SELECT GET_LOCK('a', 0)                                              | NEVER
            SELECT /*+ MAPJOIN(p) */ 1 FROM item i JOIN product p ON p.id = i.id | NEVER
            """)
    void aPlanSaysWhenItMayRunInline(String sql, Inline expected) {
        assertThat(((Plan.Routed) new Planner(1).plan(lex(sql), CONTEXT)).inline())
                .isEqualTo(expected);
    }

    @Test
    void theCacheIsBounded() {
        Planner planner = new Planner(10);
        List<Tokens> statements = IntStream.range(0, 100)
                .mapToObj(number -> lex("SELECT id AS n" + number + " FROM customer"))
                .toList();
        statements.forEach(statement -> planner.plan(statement, CONTEXT));

        assertThat(statements.stream().filter(statement -> planner.cached(statement, CONTEXT) != null))
                .hasSizeBetween(1, 10);
    }

    private static Tokens lex(String sql) {
        return Lexer.lex(sql, Dialect.DEFAULT);
    }

    private static String plan(String sql) {
        try {
            return String.join("\n", outline(lex(sql)).lines());
        } catch (SqlError e) {
            return "Error " + e.code() + ": " + e.getMessage();
        }
    }

    private static Outline outline(Tokens tokens) {
        Planner planner = new Planner(1);
        Rendering rendering = new Rendering(new Arguments(tokens, new NoSession()), new NoSession());
        PlanOutline outline = new PlanOutline(rendering, step -> List.of());
        Plan.Routed routed = (Plan.Routed) planner.plan(tokens, CONTEXT);
        int shard = routed.location().shard(rendering.arguments());
        List<Shard> shards = routed.location().keyspace().shards();
        if (shard != Location.SEVERAL_SHARDS) {
            return outline.routed(routed, shards.get(Math.max(0, shard)));
        }
        MultiShardPlan multiShard = planner.multiShard(tokens, CONTEXT, ADVICE);
        return multiShard instanceof Plan.Rewrite rewrite
                ? outline(lex(new String(
                        rendering.render(rewrite.sql(), shards.getFirst()).text(), UTF_8)))
                : outline.multiShard(routed, multiShard);
    }

    private static final class NoSession implements Arguments.Environment, Rendering.Execution {
        @Override
        public Value parameter(int position) {
            return new Value.Opaque();
        }

        @Override
        public Value userVariable(String name) {
            return new Value.Opaque();
        }

        @Override
        public boolean convertsLiterals() {
            return false;
        }

        @Override
        public String database(Shard shard) {
            Keyspace keyspace =
                    SHOP.catalog().vschema().keyspace(shard.keyspace()).orElseThrow();
            return keyspace + "_" + keyspace.indexOf(shard);
        }

        @Override
        public void fill(SqlTemplate.Hole hole, Shard shard, SqlWriter out) {
            throw new AssertionError(hole);
        }
    }
}
