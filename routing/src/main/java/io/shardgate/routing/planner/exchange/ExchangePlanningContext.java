package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.analysis.Equalities;
import io.shardgate.routing.planner.analysis.TypeOracle;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Condition;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.vschema.Keyspace;
import java.util.List;
import java.util.function.Function;

/** The state that the classes of the exchange planner share while they plan one statement. */
final class ExchangePlanningContext {
    final BoundStatement statement;
    final Bindings bindings;
    final Keyspace home;
    final TypeOracle oracle;
    final JoinSettings settings;
    final boolean mayFold;

    /** Whether no block may be split: MySQL must run the statement as written, over copies of its tables. */
    final boolean keepsBlocks;

    final CopyDefaults defaults;
    final Estimates estimates;
    final Leaves leaves;
    final DynamicFilters dynamicFilters;
    final QueryPlanner queries;
    final Mover mover;
    final JoinHints hints;
    private final Splice text;

    ExchangePlanningContext(BoundStatement statement, Keyspace home, PlannerInputs inputs) {
        this.statement = statement;
        this.bindings = statement.bindings();
        this.home = home;
        this.oracle = inputs.types();
        this.settings = inputs.key().settings();
        this.mayFold = inputs.key().mayFold();
        this.defaults = new CopyDefaults(bindings);
        this.keepsBlocks = !settings.mayTestEarly() || defaults.areReadThroughQueries();
        this.text = statement.shardText();
        this.estimates = new Estimates(inputs.statistics(), home);
        this.leaves = new Leaves(this);
        this.dynamicFilters = new DynamicFilters(this);
        this.queries = new QueryPlanner(this);
        this.mover = new Mover(this);
        this.hints = new JoinHints(statement, inputs.key().settings());
    }

    /** A fresh copy of the statement's shard SQL, for the caller to edit. */
    Splice text() {
        return text.copy();
    }

    /** As {@link #text()}, with references to the sub-plan's columns renamed to match it, in subqueries too. */
    Splice text(SubPlan subPlan) {
        Splice splice = text();
        spell(subPlan, splice);
        return splice;
    }

    void spell(SubPlan subPlan, Splice splice) {
        Block block = bindings.blockOf(subPlan.relations().getFirst());
        subPlan.spellIn(Conjunct.nodes(block.nodes(), block.subqueries()), bindings, splice);
    }

    SqlTemplate condition(Conjunct conjunct, Splice splice, Function<ColumnRef, String> spelling) {
        if (conjunct.expr() != null) {
            return splice.parenthesised(conjunct.expr().span());
        }
        Condition.Equates shared = conjunct.equalities().getFirst();
        return SqlTemplate.of(spelling.apply(shared.left()) + " = " + spelling.apply(shared.right()));
    }

    Equalities equalities() {
        return statement.colocation().equalities();
    }

    /** The columns by which a join or subquery may look the relation's rows up. */
    List<ColumnRef> searched(Relation relation) {
        return relation.columns().stream()
                .filter(column ->
                        equalities().equalTo(column).size() > 1 || (!settings.mayTestEarly() && isSearchedByIn(column)))
                .toList();
    }

    private boolean isSearchedByIn(ColumnRef column) {
        return bindings.queryTables()
                .filter(table -> table.isSubquery(Expr.Use.SET))
                .flatMap(table -> table.query().arms().stream())
                .flatMap(arm -> arm.outputs().stream())
                .anyMatch(output -> column.equals(output.column()));
    }
}
