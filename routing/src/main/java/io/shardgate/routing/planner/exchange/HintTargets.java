package io.shardgate.routing.planner.exchange;

import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.analysis.Verdict;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.sql.hints.Hint;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the relations and columns that a hint names.
 * {@code written} is the block whose hint comment contains the hint.
 */
record HintTargets(BoundStatement statement, Block written) {

    /** For each table reference, the relation that it names in each block that the hint addresses. */
    Verdict<List<List<Relation>>> relations(List<Hint.TableReference> tables, @Nullable String block) {
        List<List<Relation>> found = new ArrayList<>();
        for (Hint.TableReference table : tables) {
            String blockName = table.block() != null ? table.block() : block;
            List<Block> blocks = blockName == null ? List.of(written) : BlockNames.find(blockName, statement);
            if (blocks.isEmpty()) {
                return Verdict.no("there is no query block " + blockName);
            }
            List<List<Relation>> matches = Lists.map(blocks, candidate -> find(table, candidate));
            if (matches.stream().anyMatch(match -> match.size() != 1)) {
                return Verdict.no(
                        matches.getFirst().isEmpty()
                                ? "its block has no table " + table.name() + "; where a table has an alias, name that"
                                : "several tables are called " + table.name());
            }
            found.add(Lists.map(matches, List::getFirst));
        }
        return Verdict.yes(found);
    }

    /** Looks among the block's own tables first, and then inside its derived tables. */
    private static List<Relation> find(Hint.TableReference table, Block block) {
        List<Relation> own = Lists.filter(block.relations(), relation -> isNamed(relation, table));
        return !own.isEmpty()
                ? own
                : block.relations().stream()
                        .flatMap(relation -> relation instanceof QueryTable derived
                                ? derived.query().blocks()
                                : Stream.empty())
                        .flatMap(inner -> find(table, inner).stream())
                        .toList();
    }

    private static boolean isNamed(Relation relation, Hint.TableReference table) {
        return relation.name().equalsIgnoreCase(table.name())
                && (table.schema() == null
                        || (relation instanceof BaseTable base
                                && base.keyspace().name().equals(table.schema())));
    }

    /** Resolves each name to a column of the relations, or else to a select-list alias of such a column. */
    Verdict<List<ColumnRef>> columns(List<String> names, List<Relation> relations) {
        List<ColumnRef> columns = new ArrayList<>();
        for (String name : names) {
            List<ColumnRef> found = Lists.flatMap(relations, relation -> relation.column(name).stream());
            if (found.isEmpty()) {
                found = statement.bindings().blockOf(relations.getFirst()).outputs().stream()
                        .filter(output -> output.name().equalsIgnoreCase(name))
                        .flatMap(output -> Stream.ofNullable(output.column()))
                        .filter(column -> relations.contains(column.relation()))
                        .distinct()
                        .toList();
            }
            if (found.size() != 1) {
                return Verdict.no(
                        found.isEmpty() ? "its tables have no column " + name : "column " + name + " is ambiguous");
            }
            columns.add(found.getFirst());
        }
        return Verdict.yes(columns);
    }
}
