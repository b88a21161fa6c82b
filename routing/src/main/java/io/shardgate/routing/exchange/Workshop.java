package io.shardgate.routing.exchange;

import io.shardgate.routing.analysis.BoundStatement;
import io.shardgate.routing.analysis.Equalities;
import io.shardgate.routing.analysis.TypeOracle;
import io.shardgate.routing.binding.Bindings;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.Condition;
import io.shardgate.routing.binding.QueryTable;
import io.shardgate.routing.binding.Relation;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.vschema.Keyspace;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** What the parts of the planner share while they work on one statement. */
final class Workshop {
    final BoundStatement statement;
    final Bindings bindings;
    final Keyspace home;
    final TypeOracle oracle;
    final JoinSettings settings;
    final boolean mayFold;

    /** Whether MySQL must see the statement's blocks as they are written, over copies of its tables. */
    final boolean keepsBlocks;

    final CopyDefaults defaults;
    final Estimates estimates;
    final Leaves leaves;
    final KeyFilters keyFilters;
    final Queries queries;
    final Mover mover;
    final JoinHints hints;
    private final Splice text;

    Workshop(BoundStatement statement, Keyspace home, Advice advice) {
        this.statement = statement;
        this.bindings = statement.bindings();
        this.home = home;
        this.oracle = advice.types();
        this.settings = advice.settings();
        this.mayFold = advice.mayFold();
        this.defaults = new CopyDefaults(bindings);
        this.keepsBlocks = !settings.mayTestEarly() || defaults.areReadThroughQueries();
        this.text = statement.shardText();
        this.estimates = new Estimates(advice.statistics(), home);
        this.leaves = new Leaves(this);
        this.keyFilters = new KeyFilters(this);
        this.queries = new Queries(this);
        this.mover = new Mover(this);
        this.hints = new JoinHints(statement, advice.settings());
    }

    /** The statement as shards see it, to make further changes in. */
    Splice text() {
        return text.copy();
    }

    /** The statement with each reference to a unit's columns spelled as they now are, and whatever its scope. */
    Splice text(Unit unit) {
        Splice splice = text();
        spell(unit, splice);
        return splice;
    }

    void spell(Unit unit, Splice splice) {
        Block block = bindings.blockOf(unit.relations().getFirst());
        unit.spellIn(
                Stream.concat(
                        block.nodes(),
                        block.subqueries().stream()
                                .flatMap(table -> table.query().allNodes())),
                bindings,
                splice);
    }

    SqlTemplate condition(Conjunct conjunct, Splice splice, Function<ColumnRef, String> spelling) {
        if (conjunct.expr() != null) {
            return SqlTemplate.of("(", splice.text(conjunct.expr().span()), ")");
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
        return bindings.blocks().stream()
                .flatMap(Block::queryTables)
                .filter(table -> table.origin() instanceof QueryTable.Subquery(Expr.Subquery subquery)
                        && subquery.use() == Expr.Use.SET)
                .flatMap(table -> table.query().arms().stream())
                .flatMap(arm -> arm.outputs().stream())
                .anyMatch(output -> column.equals(output.column()));
    }
}
