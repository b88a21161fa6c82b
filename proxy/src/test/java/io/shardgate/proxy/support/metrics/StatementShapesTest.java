package io.shardgate.proxy.support.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.routing.sql.lexer.Dialect;
import io.shardgate.routing.sql.lexer.Lexer;
import org.junit.jupiter.api.Test;

class StatementShapesTest {
    @Test
    void theCheapestMakeRoom() {
        StatementShapes shapes = new StatementShapes();
        shapes.named("shop", "costly").add(Tier.SCATTER, 1_000_000, 0, 4, false);
        for (int index = 0; index < 3 * StatementShapes.MOST; index++) {
            shapes.named("shop", "cheap " + index).add(Tier.ROUTE, 1, 0, 1, false);
        }
        assertThat(shapes.costliestFirst()).hasSizeBetween(StatementShapes.MOST / 2, StatementShapes.MOST);
        assertThat(shapes.costliestFirst().getFirst().text()).isEqualTo("costly");
    }

    @Test
    void aLongStatementIsCut() {
        assertThat(ShapeText.of(Lexer.lex("SELECT " + "a + ".repeat(10_000) + "1", Dialect.DEFAULT)))
                .hasSize(ShapeText.LONGEST + "...".length())
                .endsWith("...");
    }
}
