package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.hints.HintComment;
import io.shardgate.routing.sql.hints.HintParser;
import io.shardgate.routing.sql.lexer.Keywords;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;

/** Turns the client's text into shard SQL: removes the proxy's hints, and replaces keyspace and table names. */
public record Respelling(Dml dml, Tokens tokens, Bindings bindings, Catalog catalog) {

    /** Writes {@code TABLE t} as {@code SELECT * FROM t}, since only that form takes an alias or a derived table. */
    public void spellOut(Block block, Splice splice) {
        int first = block.select().span().from();
        if (tokens.is(first, "TABLE")) {
            splice.replace(Span.token(first), "SELECT * FROM");
        }
    }

    Splice clientText() {
        Splice splice = new Splice(tokens.count());
        for (Block block : bindings.blocks()) {
            for (Query.Item item : block.select().items()) {
                if (item.alias() != null || item.span().isEmpty() || item.expr() instanceof Expr.Star) {
                    continue;
                }
                if (item.expr() instanceof Expr.Column column) {
                    splice.keepName(item.span(), column.name());
                } else {
                    splice.keepName(item.span(), !bindings.root().arms().contains(block));
                }
            }
        }
        return splice;
    }

    Splice shardText() {
        refuseWhatOnlyTheProxyAnswers();
        Splice splice = clientText();
        removeOwnHints(splice);
        bindings.tables().forEach(table -> rename(table, table.stored(), splice));
        for (Block block : bindings.blocks()) {
            block.queryTables().forEach(table -> {
                if (table.origin() instanceof QueryTable.Common common) {
                    common.source().vindexHints().forEach(hint -> splice.remove(hint.span()));
                }
            });
            spellOut(block, splice);
        }
        bindings.nodes().forEach(node -> {
            Span qualifier = new Span(node.span().from(), node.span().from() + 2);
            if (node instanceof Expr.Call call && call.keyspace() != null) {
                splice.replace(qualifier, SqlTemplate.Marker.DATABASE_QUALIFIER);
            } else if (isQualifiedByItsKeyspace(node)) {
                splice.replace(node.span(), withoutKeyspace(node));
            }
        });
        if (dml instanceof Dml.Delete delete) {
            delete.targets().stream()
                    .filter(target -> target.keyspace() != null)
                    .forEach(target -> splice.replace(target.span(), SqlTemplate.quote(target.name())));
        }
        return splice;
    }

    private void removeOwnHints(Splice splice) {
        for (int index = 0; index < tokens.count(); index++) {
            if (tokens.kind(index) == TokenKind.HINT) {
                HintComment comment = HintParser.parse(tokens, index);
                if (!comment.ours().isEmpty()) {
                    splice.replace(Span.token(index), comment.forMysql());
                }
            }
        }
    }

    private void refuseWhatOnlyTheProxyAnswers() {
        if (!bindings.systemTables().isEmpty()) {
            throw ErrorCode.UNSUPPORTED.error("a system table in a definition");
        }
        if (bindings.nodes().anyMatch(node -> Functions.isOneOf(node, Functions.NAMED_LOCKS))) {
            throw ErrorCode.UNSUPPORTED.error("GET_LOCK and its kin in a statement that uses tables");
        }
    }

    /** A name qualified by a wrong keyspace is left as it is, so that MySQL rejects it. */
    private boolean isQualifiedByItsKeyspace(Expr node) {
        return (node instanceof Expr.Column column
                        && column.keyspace() != null
                        && bindings.column(column).isPresent())
                || (node instanceof Expr.Star star
                        && star.keyspace() != null
                        && catalog.vschema().keyspace(star.keyspace()).isPresent());
    }

    private static SqlTemplate withoutKeyspace(Expr name) {
        return SqlTemplate.of(new Span(name.span().from() + 2, name.span().to()));
    }

    /** Rewrites a table reference so that it names {@code target} in the shard's database. */
    public void rename(BaseTable table, StoredTable target, Splice splice) {
        Source.Table source = table.source();
        QualifiedName written = source.name();
        String real = target.name().name();
        source.vindexHints().forEach(hint -> splice.remove(hint.span()));
        boolean reserved = Keywords.isReserved(tokens.word(written.span().to() - 1));
        if (written.keyspace() == null && real.equals(written.name()) && !reserved) {
            splice.restore(written.span());
            return;
        }
        SqlTemplate name = written.keyspace() == null && !isCommonTableName(real)
                ? SqlTemplate.of(SqlTemplate.quote(real))
                : SqlTemplate.of(SqlTemplate.Marker.DATABASE_QUALIFIER, SqlTemplate.quote(real));
        boolean insertTarget =
                dml instanceof Dml.Insert insert && insert.table().span().equals(source.span());
        boolean needsAlias = !real.equals(written.name()) && source.alias() == null && !insertTarget;
        splice.replace(written.span(), name, needsAlias ? "AS " + SqlTemplate.quote(written.name()) : "");
    }

    private boolean isCommonTableName(String name) {
        return bindings.queryTables()
                .anyMatch(table -> table.origin() instanceof QueryTable.Common common
                        && common.definition().name().equals(name));
    }
}
