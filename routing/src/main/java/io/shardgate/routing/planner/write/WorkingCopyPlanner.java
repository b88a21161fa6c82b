package io.shardgate.routing.planner.write;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.plan.Step;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.plan.route.Route;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.exchange.ExchangePlanner;
import io.shardgate.routing.planner.exchange.PlannerInputs;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BoundQuery;
import io.shardgate.routing.semantics.binding.Conjuncts;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Plans a write that one shard runs whole: on that shard's own tables, or on working copies of the written tables. */
final class WorkingCopyPlanner {
    /** Keeps sql_select_limit from cutting a query short. */
    private static final SqlTemplate NO_LIMIT = SqlTemplate.of(SqlTemplate.NO_LIMIT);

    private static final Pattern LARGE = Pattern.compile("json|blob|text");

    private final Write write;
    private final BoundStatement statement;
    private final Keyspace home;
    private final ExchangePlanner exchanges;
    private final Splice text;

    WorkingCopyPlanner(Write write, Keyspace home, PlannerInputs plannerInputs) {
        this.write = write;
        this.statement = write.statement;
        this.home = home;
        this.exchanges = new ExchangePlanner(statement, home, plannerInputs);
        this.text = statement.shardText();
    }

    WritePlan.WithInput withInput(Shard shard) {
        List<Step> inputs = inputs();
        return new WritePlan.WithInput(home, shard, inputs, text.statement(), write.ignores());
    }

    WritePlan.OnWorkingCopies onWorkingCopies(String reason) {
        List<Step> inputs = inputs();
        boolean needsDryRun = needsDryRun();
        List<WritePlan.Written> tables = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (BaseTable table : write.tables) {
            WriteTarget target = write.target(table);
            if (write.action() != WritePlan.Action.DELETE) {
                WriteTargets.refuseUncheckableKeys(target);
            }
            String name = table.source().name().name();
            String copy = WriteTarget.workingName(names.add(name) ? name : "_shardgate_written_" + tables.size());
            boolean inserts = write.action() == WritePlan.Action.INSERT;
            Span partitions = table.source().partitions();
            tables.add(new WritePlan.Written(
                    target,
                    copy,
                    partitions == null ? "" : statement.tokens().text(partitions),
                    inserts ? List.of() : idle(table),
                    inserts ? null : candidates(table, needsDryRun)));
            text.replace(
                    table.source().span(),
                    copy,
                    inserts ? "" : "AS " + SqlTemplate.quote(table.name()) + exchanges.indexHint(table));
        }
        return new WritePlan.OnWorkingCopies(
                home,
                inputs,
                tables,
                write.action(),
                write.conflicts(),
                write.ignores(),
                write.bindings.insertedQuery().isPresent(),
                write.computesKeysOnDuplicate(),
                text.statement(),
                needsDryRun ? dryRun() : null,
                reason);
    }

    private List<ColumnSchema> idle(BaseTable table) {
        WriteTarget target = write.target(table);
        Set<ColumnSchema> changed = write.changed(table, write.assignments().stream());
        if (table.schema().primaryKey().isEmpty()
                || target.shardingColumns().stream().anyMatch(changed::contains)) {
            return List.of();
        }
        return table.columns().stream()
                .filter(column -> !write.bindings.isUsed(column))
                .flatMap(column -> column.stored().stream())
                .filter(column -> LARGE.matcher(column.type().dataType()).find()
                        && !target.guardedColumns().contains(column))
                .toList();
    }

    private List<Step> inputs() {
        Stream<Step> ofBlock =
                exchanges.bring(write.block.inputs().filter(input -> !write.tables.contains(input)), text).stream();
        Stream<Step> ofQuery = write.bindings.insertedQuery().stream().flatMap(query -> inserted(query).stream());
        return Stream.concat(ofBlock, ofQuery).distinct().toList();
    }

    /** ON DUPLICATE KEY UPDATE may refer to the SELECT's tables, so each is then copied under its own name. */
    private List<Step> inserted(BoundQuery query) {
        return write.assignments().isEmpty()
                ? exchanges.bring(query, text)
                : exchanges.bring(query.blocks().flatMap(Block::inputs), text);
    }

    private boolean needsDryRun() {
        if (write.action() == WritePlan.Action.INSERT) {
            return write.conflicts() != WritePlan.Conflicts.FAIL
                    || computesFromId(write.target(write.tables.getFirst()));
        }
        return write.conflicts() == WritePlan.Conflicts.IGNORE
                && write.tables.stream()
                        .anyMatch(table -> write.target(table).uniqueKeys().stream()
                                .flatMap(key -> key.columns().stream())
                                .anyMatch(write.changed(table, write.assignments().stream())::contains));
    }

    /** Whether a generated key depends on the id, which must then be known before the rows are evaluated. */
    private static boolean computesFromId(WriteTarget target) {
        ColumnSchema id = target.id();
        if (id == null) {
            return false;
        }
        Set<ColumnSchema> affected = WriteTargets.affectedBy(List.of(id), target.schema());
        return target.keyColumns().stream().anyMatch(column -> column.generated() != null && affected.contains(column))
                || target.checkedKeys().stream()
                        .anyMatch(key -> key.isFunctional() && key.columns().contains(id));
    }

    /** The SQL for the dry run. IGNORE leaves all errors to the real run, which raises them in MySQL's order. */
    private SqlTemplate dryRun() {
        Splice lenient = text.copy();
        if (statement.dml() instanceof Dml.Insert insert) {
            lenient.replace(new Span(0, insert.table().span().from()), "INSERT IGNORE INTO");
        }
        return lenient.statement();
    }

    private WritePlan.Candidates candidates(BaseTable table, boolean needsDryRun) {
        WriteTarget target = write.target(table);
        Splice source = statement.shardText();
        statement.respelling().rename(table, target.stored(), source);
        List<Expr> filters = exchanges.ownFilters(table);
        for (Expr filter : filters) {
            if (filter.walk().anyMatch(node -> Functions.is(node, "MATCH"))) {
                // The working copy has no full-text index, and holds only rows that passed this filter.
                text.replace(filter.span(), "TRUE");
            }
        }
        List<SqlTemplate> conditions = Lists.map(filters, filter -> source.parenthesised(filter.span()));
        Route first = new Route.Fixed(
                target.stored().keyspace(), target.stored().shards().getFirst());
        Route own = target.isSharded() ? statement.colocation().route(table).orElseThrow() : first;
        ExchangePlanner.Narrowing narrowing = target.isSharded() && !write.isSingleTable() && !write.isSequential()
                ? exchanges.narrow(table)
                : new ExchangePlanner.Narrowing(List.of(), own, conditions);
        return new WritePlan.Candidates(
                narrowing.steps(),
                narrowing.route(),
                SqlTemplate.of(
                        source.text(table.source().span()),
                        SqlTemplate.clause("WHERE", "AND", narrowing.conditions()),
                        orderAndLimit(source, filters, needsDryRun),
                        Locking.FOR_UPDATE.sql()));
    }

    /** Rows are written back in the order read, which decides whether {@code id = id + 1} hits a duplicate key. */
    private SqlTemplate orderAndLimit(Splice source, List<Expr> filters, boolean needsDryRun) {
        Block block = write.block;
        boolean plain = block.orderBy().stream()
                .flatMap(order -> order.expr().walk())
                .noneMatch(node ->
                        Functions.isVolatile(node) || node instanceof Expr.Subquery || node instanceof Expr.Variable);
        if (!plain || block.relations().size() > 1) {
            return NO_LIMIT;
        }

        Query.Limit limit = block.limit();
        boolean limits = limit != null
                && !needsDryRun
                && filters.containsAll(Conjuncts.of(block.select().where()));
        List<SqlTemplate> keys = block.orderBy().stream()
                .filter(order -> !(order.expr() instanceof Expr.Constant))
                .map(order -> source.text(order.span()))
                .toList();
        return SqlTemplate.of(
                SqlTemplate.clause("ORDER BY", ",", keys),
                limits ? source.text(requireNonNull(limit).span()) : NO_LIMIT);
    }
}
