package io.shardgate.routing.planner;

import io.shardgate.routing.plan.PointRead;
import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Conjuncts;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.catalog.IndexSchema;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Query;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Recognises single-row reads by a unique key, which the proxy can merge into one query. */
final class FindPointRead {
    private static final Set<ValueKind> KEY_KINDS =
            Set.of(ValueKind.INTEGER, ValueKind.DECIMAL, ValueKind.TEMPORAL, ValueKind.TEXT, ValueKind.BINARY);

    private FindPointRead() {}

    static Optional<PointRead> in(BoundStatement statement) {
        return statement
                .bindings()
                .root()
                .onlyBlock()
                .filter(block -> isPlainRead(block, statement))
                .flatMap(block -> {
                    BaseTable table = (BaseTable) block.relations().getFirst();
                    List<Expr> conjuncts = Conjuncts.of(block.select().where());
                    return table.schema().indexes().stream()
                            .filter(IndexSchema::unique)
                            .flatMap(index -> byKey(index, table, conjuncts, block, statement).stream())
                            .findFirst();
                });
    }

    private static boolean isPlainRead(Block block, BoundStatement statement) {
        Query.Select select = block.select();
        Query.Limit limit = block.limit();
        return statement.dml() instanceof Dml.Read read
                && read.into() == null
                && select.span().from() == 0
                && statement.tokens().kind(1) != TokenKind.HINT
                && select.options().isEmpty()
                && select.where() != null
                && select.having() == null
                && select.windows().isEmpty()
                && block.relations().size() == 1
                && block.relations().getFirst() instanceof BaseTable
                && block.subqueries().isEmpty()
                && !block.isGrouped()
                && block.windows().isEmpty()
                && block.orderBy().isEmpty()
                && (limit == null || limit.offset() == null)
                && block.locking().isEmpty()
                && statement.functionKeyspaces().isEmpty()
                && block.nodes()
                        .noneMatch(node -> node instanceof Expr.Variable
                                || Functions.isVolatile(node)
                                || Functions.readsClock(node)
                                || Functions.is(node, "MATCH"));
    }

    private static Optional<PointRead> byKey(
            IndexSchema index, BaseTable table, List<Expr> conjuncts, Block block, BoundStatement statement) {
        Splice text = statement.shardText();
        List<PointRead.KeyPart> key = new ArrayList<>();
        for (IndexSchema.Part part : index.parts()) {
            Optional<ColumnRef> column = Optional.ofNullable(part.column()).flatMap(table::column);
            Optional<Expr.Comparison> equality =
                    column.flatMap(wanted -> equalityOn(wanted, conjuncts, statement.bindings()));
            if (equality.isEmpty()
                    || !KEY_KINDS.contains(
                            ValueKind.of(column.orElseThrow().type().orElseThrow()))) {
                return Optional.empty();
            }
            Expr value = equality.get().left() instanceof Expr.Constant
                    ? equality.get().left()
                    : equality.get().right();
            key.add(new PointRead.KeyPart(
                    column.get().qualified(), ValueKind.of(column.get().type().orElseThrow()), value.span()));
            text.replace(equality.get().span(), "TRUE");
        }
        // Merged reads may differ only in their keys and LIMIT, so no other parameter is allowed.
        Tokens tokens = statement.tokens();
        long keyParameters = key.stream()
                .filter(part -> tokens.kind(part.value().from()) == TokenKind.PARAMETER)
                .count();
        Query.Limit limit = block.limit();
        long limitParameters = limit != null && tokens.kind(limit.count()) == TokenKind.PARAMETER ? 1 : 0;
        if (keyParameters + limitParameters != tokens.parameterCount()) {
            return Optional.empty();
        }
        int itemsEnd = block.select().items().getLast().span().to();
        key.sort(Comparator.comparingInt(part -> part.value().from()));
        return Optional.of(new PointRead(
                text.text(0, itemsEnd),
                text.text(itemsEnd, block.select().span().to()),
                List.copyOf(key),
                limit == null ? null : limit.count()));
    }

    private static Optional<Expr.Comparison> equalityOn(ColumnRef column, List<Expr> conjuncts, Bindings bindings) {
        return conjuncts.stream()
                .flatMap(conjunct ->
                        conjunct instanceof Expr.Comparison comparison ? Stream.of(comparison) : Stream.empty())
                .filter(comparison -> comparison.operator() == Expr.Operator.EQUAL
                        && comparison.children().stream().anyMatch(Expr.Constant.class::isInstance)
                        && comparison.children().stream()
                                .anyMatch(side -> bindings.column(side).equals(Optional.of(column))))
                .findFirst();
    }
}
