package io.shardgate.routing.planner;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.exchange.JoinSettings;
import io.shardgate.routing.planner.exchange.PlannerInputs;
import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import java.lang.management.ManagementFactory;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Work is counted in bytes allocated, which unlike time don't depend on what else the machine does. */
class PlanningGrowthTest {
    private static final int USUAL = 50;
    private static final SampleShop SHOP = new SampleShop();
    private static final PlanningContext CONTEXT = new PlanningContext(SHOP.catalog(), "shop");
    private static final PlannerInputs ADVICE = new PlannerInputs(
            (keyspace, query) -> Optional.empty(), SHOP, new PlannerInputs.Key(0, JoinSettings.DEFAULT, true));

    /** The text in braces is repeated around the word after the bar, with a number for each {@code #}. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM customer WHERE id IN ({# + 1|,})",
                "INSERT INTO customer (id, name) VALUES {(#, NOW())|,}",
                "INSERT INTO customer (id, name) VALUES {(# + 1, 'a')|,}",
                "SELECT * FROM customer WHERE {(id = # AND name = 'a')|OR}",
                "SELECT * FROM customer WHERE {id > #|AND}",
                "UPDATE customer SET id = id + 1 WHERE {country_id <> #|AND}",
                "UPDATE customer SET name = CASE id {WHEN # THEN 'a'|} END",
                "SELECT * FROM shop.customer WHERE {shop.customer.name = '#'|OR} ORDER BY id",
                "SELECT 1 FROM orders o JOIN item i ON i.order_id = o.id WHERE {(o.total = # AND i.quantity = #)|OR}",
                "SELECT 1 FROM orders o JOIN item i ON i.order_id = o.id WHERE {o.total <> i.quantity + #|AND}",
                "SELECT 1 FROM orders o JOIN item i ON i.order_id = o.id WHERE {o.id <> #|AND}",
                "SELECT 1 FROM orders o LEFT JOIN item i ON i.order_id = o.id AND {i.quantity <> o.total + #|AND}",
                "SELECT 1 FROM orders o LEFT JOIN item i ON i.order_id = o.id WHERE {i.quantity <> o.total + #|AND}",
                "SELECT 1 FROM orders o JOIN item i ON {i.order_id = o.id|AND}",
                "{SELECT name FROM customer WHERE id = #|UNION ALL}",
                "{SELECT name FROM customer WHERE id = #|UNION}",
                "{SELECT COUNT(*) FROM shop.customer WHERE country_id = #|UNION ALL}",
                "{(SELECT name FROM customer WHERE country_id = # ORDER BY id LIMIT 3)|UNION ALL}",
                "{SELECT o.id FROM orders o JOIN item i ON i.order_id = o.id WHERE o.total = #|UNION ALL}",
                "SELECT * FROM customer JOIN ({SELECT # AS n|UNION ALL}) wanted ON n = id",
                "SELECT {(SELECT name FROM customer WHERE id = #)|,}",
                "SELECT * FROM orders o WHERE {EXISTS (SELECT 1 FROM item WHERE order_id = o.id + #)|OR}",
                "WITH {t# AS (SELECT name FROM customer WHERE id = #)|,} SELECT * FROM t0, t1",
                "SELECT {id + # AS c#|,} FROM customer ORDER BY name",
                "SELECT {o.total + i.weight + #|,} FROM orders o JOIN item i ON i.order_id = o.id",
                "SELECT {o.*|,} FROM orders o JOIN item i ON i.order_id = o.id",
                "SELECT {c#|,} FROM (SELECT {id + # AS c#|,} FROM customer LIMIT 5) d JOIN orders ON c0 = total",
                "SELECT status, {SUM(total + #)|,} FROM orders GROUP BY status",
                "SELECT {SUM(total + #)|,} FROM orders",
                "SELECT {total + # AS c#|,}, COUNT(*) FROM orders GROUP BY {c#|,}",
                "SELECT {total + # AS c#|,} FROM orders ORDER BY {c#|,}",
                "SELECT /*+ {MAPJOIN(o)|} */ 1 FROM orders o JOIN item i ON i.order_id = o.id"
            })
    void tenTimesTheStatementIsAboutTenTimesTheWork(String pattern) {
        bytesToPlan(repeated(pattern, 2));
        long usual = bytesToPlan(repeated(pattern, USUAL));

        assertThat(bytesToPlan(repeated(pattern, 10 * USUAL))).isLessThan(15 * usual);
    }

    static String repeated(String pattern, int times) {
        return Pattern.compile("\\{(.*?)\\|(.*?)}")
                .matcher(pattern)
                .replaceAll(part -> IntStream.range(0, times)
                        .mapToObj(number -> part.group(1).replace("#", Integer.toString(number)))
                        .collect(Collectors.joining(" " + part.group(2) + " ")));
    }

    static long bytesToPlan(String sql) {
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        long before = threads.getCurrentThreadAllocatedBytes();
        Tokens tokens = Lexer.lex(sql, Dialect.DEFAULT);
        Planner planner = new Planner(1);
        planner.plan(tokens, CONTEXT);
        planner.multiShard(tokens, CONTEXT, ADVICE);
        return threads.getCurrentThreadAllocatedBytes() - before;
    }
}
