package io.shardgate.routing.semantics.binding;

import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A query expression with its names resolved.
 *
 * @param arms the blocks whose rows make up the result, left to right
 * @param operations the set operations that combine the arms
 * @param outer a block without tables for each ORDER BY or LIMIT on a set operation or a parenthesised query
 */
public record BoundQuery(Query query, List<Block> arms, List<Query.SetOperation> operations, List<Block> outer) {
    /** The block, when the query is nothing more than that block. */
    public Optional<Block> onlyBlock() {
        return arms.size() == 1 && outer.isEmpty() ? Optional.of(arms.getFirst()) : Optional.empty();
    }

    public List<String> columnNames() {
        return arms.getFirst().outputs().stream().map(Output::name).toList();
    }

    /** The select item that gives a column its values, in each arm of the query. */
    public Stream<Output> outputsAt(int index) {
        return arms.stream()
                .filter(arm -> index < arm.outputs().size())
                .map(arm -> arm.outputs().get(index));
    }

    public Stream<Block> blocks() {
        return Stream.concat(arms.stream(), outer.stream());
    }

    /** The query's blocks and all blocks nested in them, each once. */
    public Set<Block> allBlocks() {
        Set<Block> found = new LinkedHashSet<>();
        collect(found);
        return found;
    }

    private void collect(Set<Block> found) {
        for (Block block : blocks().toList()) {
            if (found.add(block)) {
                block.queryTables().forEach(table -> table.query().collect(found));
            }
        }
    }

    public List<Relation> allRelations() {
        return allBlocks().stream().flatMap(Block::inputs).toList();
    }

    public List<BaseTable> baseTables() {
        return allBlocks().stream().flatMap(Block::baseTables).toList();
    }

    /** Every expression node, at any depth. */
    public Stream<Expr> allNodes() {
        return allBlocks().stream().flatMap(Block::nodes);
    }
}
