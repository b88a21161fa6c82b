package io.shardgate.proxy.app.admin;

import io.shardgate.proxy.support.metrics.StatementShape;
import io.shardgate.proxy.support.metrics.Tier;
import io.shardgate.routing.plan.explain.Outline;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;

/** The costliest statement shapes, and the plan of one. */
final class ShapeTable {
    private static final int SHOWN = 8;
    private static final int FOLDED = 100;

    private ShapeTable() {}

    /** Shows the plan of the shape with the id {@code chosen}, or else of the costliest shape that has a plan. */
    static Html of(List<StatementShape.Totals> shapes, OptionalLong chosen) {
        Optional<StatementShape.Totals> shown = Lists.find(
                shapes, shape -> chosen.isPresent() ? shape.id() == chosen.getAsLong() : shape.plan() != null);
        double allNanos =
                shapes.stream().mapToDouble(StatementShape.Totals::nanos).sum();
        List<StatementShape.Totals> more =
                shapes.stream().skip(SHOWN).limit(FOLDED).toList();
        Function<StatementShape.Totals, Html> row =
                shape -> row(shape, allNanos, shown.filter(shape::equals).isPresent());
        return Html.of(
                """
                <section><h2>Costliest statements <small>by total time since the start; choose one to see its plan</small></h2>%s%s</section>%s""",
                shapes.isEmpty()
                        ? Html.of("<p class=\"quiet\">No statement has run yet.</p>")
                        : table(shapes.stream().limit(SHOWN).map(row)),
                more.isEmpty()
                        ? Html.NONE
                        : Html.of(
                                "<details><summary>%s more</summary>%s</details>",
                                more.size(), table(more.stream().map(row))),
                shown.map(ShapeTable::plan).orElse(Html.NONE));
    }

    private static Html table(Stream<Html> rows) {
        return Html.of("""
                <div class="scroll"><table class="shapes"><tr><th>Statement<th>Keyspace<th>Tier<th class="n">Shards<th class="n">Runs<th class="n">Mean time\
                <th class="n">Rows / run<th class="n">Errors<th class="n">Total time<th>%s</table></div>""", Html.join(rows));
    }

    private static Html row(StatementShape.Totals shape, double allNanos, boolean chosen) {
        double runs = (double) shape.runs();
        return Html.of(
                """
                <tr class="%s"><td class="sql"><a href="?shape=%s#plan" title="%s">%s</a><td>%s<td>%s<td class="n">%s<td class="n">%s<td class="n">%s\
                <td class="n">%s<td class="n">%s<td class="n">%s<td><div class="share"><i style="width:%s%%"></i></div>""",
                chosen ? "chosen" : "",
                shape.id(),
                shape.text(),
                shape.text(),
                shape.keyspace(),
                Html.join(shape.runsByTier().entrySet().stream()
                        .map(tier -> tier(
                                tier.getKey(),
                                shape.runsByTier().size() > 1 ? " " + Figures.percent(tier.getValue() / runs) : ""))),
                Figures.count(shape.shards() / runs),
                Figures.count(runs),
                Figures.time(shape.nanos() / runs),
                Figures.count(shape.rows() / runs),
                Figures.count((double) shape.errors()),
                Figures.time((double) shape.nanos()),
                Figures.plain(100.0 * shape.nanos() / allNanos));
    }

    private static Html plan(StatementShape.Totals shape) {
        Outline plan = shape.plan();
        return Html.of(
                "<section id=\"plan\"><h2>Plan <small>of one run, without its values; rows flow upwards</small></h2><pre class=\"statement\">%s</pre>%s</section>",
                shape.text(),
                plan == null
                        ? Html.of("<p class=\"quiet\">No plan is kept for this statement.</p>")
                        : PlanTree.of(plan));
    }

    static Html tier(Tier tier, String note) {
        return Html.of("<span class=\"tier %s\">%s</span>", tier.label(), tier.label() + note);
    }
}
