package io.shardgate.proxy.app.admin;

import io.shardgate.routing.plan.explain.Outline;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Draws a plan from the top down. Rows flow upwards, so an exchange hangs under the step that reads its table. */
final class PlanTree {
    private static final String SQL = "SQL: ";
    private static final Pattern TARGET = Pattern.compile(" into (\\w+)$");

    private PlanTree() {}

    static Html of(Outline plan) {
        return Html.of(
                "<div class=\"scroll\"><ul class=\"tree\">%s</ul></div>",
                node(new Outline(plan.text(), nested(plan.children()))));
    }

    /** Nests each step under the first later step that reads its temporary table. The outline is in execution order. */
    private static List<Outline> nested(List<Outline> inOrder) {
        List<Outline> rest = new ArrayList<>(inOrder);
        List<Outline> tops = new ArrayList<>();
        while (!rest.isEmpty()) {
            Outline step = rest.removeFirst();
            Matcher target = TARGET.matcher(step.text());
            OptionalInt reader = target.find()
                    ? firstReader(rest, Pattern.compile("\\b" + target.group(1) + "\\b"))
                    : OptionalInt.empty();
            reader.ifPresentOrElse(index -> rest.set(index, rest.get(index).plus(List.of(step))), () -> tops.add(step));
        }
        return tops;
    }

    private static OptionalInt firstReader(List<Outline> steps, Pattern table) {
        return IntStream.range(0, steps.size())
                .filter(index -> steps.get(index).lines().stream().anyMatch(table.asPredicate()))
                .findFirst();
    }

    private static Html node(Outline step) {
        List<Outline> inputs = Lists.filter(step.children(), child -> !isDetail(child));
        return Html.of(
                "<li><div class=\"node\"><b>%s</b>%s</div>%s</li>",
                step.text(),
                Html.join(step.children().stream().filter(PlanTree::isDetail).map(PlanTree::detail)),
                inputs.isEmpty()
                        ? Html.NONE
                        : Html.of("<ul>%s</ul>", Html.join(inputs.stream().map(PlanTree::node))));
    }

    /** Whether the line is a note on its step, such as where the SQL runs, rather than an input to the step. */
    private static boolean isDetail(Outline line) {
        return line.children().isEmpty()
                || line.text().startsWith("On the coordinator")
                || line.text().startsWith("Shards: ");
    }

    private static Html detail(Outline line) {
        return line.text().startsWith(SQL)
                ? Html.of("<pre>%s</pre>", line.text().substring(SQL.length()))
                : Html.of(
                        "<p>%s</p>%s",
                        line.text(), Html.join(line.children().stream().map(PlanTree::detail)));
    }
}
