package io.shardgate.proxy.support.metrics;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.Rendering;
import io.shardgate.routing.plan.explain.Outline;
import io.shardgate.routing.plan.explain.PlanOutline;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.splice.SqlWriter;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Shard;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A plan's VEXPLAIN outline with all literals and table data masked, for the admin page. */
final class ConcealedPlan implements Rendering.Execution {
    private static final String SQL = "SQL: ";
    private static final Pattern OWN_NAME = Pattern.compile("_(shardgate_\\d+_\\d+|c\\d+)");
    private static final Pattern VALUE =
            Pattern.compile("(?<=, skip )\\d+|(?<=, keep )\\d+|(?<=^Hot key ).*(?=: )", Pattern.DOTALL);

    private final Tokens statement;
    private final Set<String> names = new HashSet<>();

    private ConcealedPlan(Tokens statement, Catalog catalog, Tokens original) {
        this.statement = statement;
        IntStream.range(0, original.count())
                .filter(original::isName)
                .mapToObj(original::name)
                .forEach(names::add);
        Lists.filter(
                        catalog.tables().values(),
                        table -> names.contains(table.name().name()))
                .forEach(table -> table.columns().forEach(column -> names.add(column.name())));
        names.addAll(catalog.vschema().keyspaces().keySet());
    }

    /** {@code original} is the statement as the client wrote it, before any rewrite. */
    static Outline of(Measurement.Choice choice, Tokens original) {
        ConcealedPlan concealed = new ConcealedPlan(choice.arguments().tokens(), choice.catalog(), original);
        PlanOutline plans = new PlanOutline(new Rendering(choice.arguments(), concealed), step -> List.of());
        Shard shard = choice.shard();
        return concealed.conceal(
                shard != null
                        ? plans.routed(choice.routed(), shard)
                        : plans.multiShard(choice.routed(), requireNonNull(choice.multiShard())));
    }

    @Override
    public String database(Shard shard) {
        return shard.keyspace();
    }

    @Override
    public void fill(SqlTemplate.Hole hole, Shard shard, SqlWriter out) {
        out.text("?");
    }

    private Outline conceal(Outline outline) {
        String text = outline.text();
        return new Outline(
                text.startsWith(SQL)
                        ? SQL + sql(text.substring(SQL.length()))
                        : VALUE.matcher(text).replaceAll("?"),
                outline.children().stream()
                        .filter(child -> !child.text().startsWith("Hint: "))
                        .map(this::conceal)
                        .toList());
    }

    /** Masks unknown quoted names too, because a computed column is named after its expression, literals included. */
    private String sql(String fragment) {
        return ShapeText.of(
                Lexer.lex(fragment, statement.dialect()),
                name -> names.contains(name) || OWN_NAME.matcher(name).matches());
    }
}
