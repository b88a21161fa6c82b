package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.CopyLayout;
import io.shardgate.routing.plan.ExchangePlan;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Replaces tables that some shard of the home keyspace lacks by empty temporary ones, so any shard can prepare. */
final class StandIns {
    /** Bounds the stand-ins, which double at every level if each CTE uses the previous one twice. */
    private static final int MOST_RENEWALS = 200;

    private final BoundStatement statement;
    private final Splice text;
    private final CopyDefaults defaults;
    private final Set<BaseTable> missing = new HashSet<>();
    private final List<ExchangePlan.StandIn> standIns = new ArrayList<>();

    private StandIns(BoundStatement statement, Splice text) {
        this.statement = statement;
        this.text = text;
        this.defaults = new CopyDefaults(statement.bindings());
    }

    static List<ExchangePlan.StandIn> put(BoundStatement statement, Keyspace home, Splice text) {
        StandIns rewrite = new StandIns(statement, text);
        List<BaseTable> tables = Lists.filter(
                statement.bindings().tables(), table -> !table.stored().shards().containsAll(home.shards()));
        rewrite.missing.addAll(tables);
        // An empty stand-in has no full-text index.
        if (!tables.isEmpty()) {
            statement.bindings().calls("MATCH").forEach(match -> text.replace(match.span(), "NULLIF(0e0, 1e0)"));
        }
        tables.forEach(rewrite::replace);
        Stream<QueryTable> queries = statement.bindings().queryTables();
        queries.filter(table -> table.origin() instanceof QueryTable.Common).forEach(rewrite::renew);
        return rewrite.standIns;
    }

    /** Gives each use of a CTE its own stand-ins, as MySQL can open a temporary table only once in a statement. */
    private void renew(Relation relation) {
        if (relation instanceof BaseTable table) {
            replace(table);
        } else if (relation instanceof QueryTable use
                && !statement.bindings().isRecursive(use)
                && use.query().baseTables().stream().anyMatch(missing::contains)) {
            use.query().blocks().flatMap(Block::inputs).forEach(this::renew);
            if (use.origin() instanceof QueryTable.Common common) {
                text.replace(
                        statement.tokens().withBrackets(use.span()),
                        "(",
                        text.text(common.definition().query().span()),
                        ") AS " + SqlTemplate.quote(use.name()),
                        InlineCommonTables.columnList(common.definition()));
            }
        }
    }

    private void replace(BaseTable table) {
        if (standIns.size() > missing.size() + MOST_RENEWALS) {
            throw ErrorCode.UNSUPPORTED.error("common tables that multiply this much across shards");
        }
        if (missing.contains(table)) {
            CopyLayout layout = CopyLayout.like(
                    table.schema(),
                    "_shardgate_empty_" + standIns.size(),
                    table.schema().columns());
            List<CopyLayout.Column> columns = Lists.map(table.columns(), defaults::standIn);
            standIns.add(new ExchangePlan.StandIn(table.stored().name(), layout.withColumns(columns)));
            text.replace(table.source().span(), layout.table() + " AS " + SqlTemplate.quote(table.name()));
        }
    }
}
