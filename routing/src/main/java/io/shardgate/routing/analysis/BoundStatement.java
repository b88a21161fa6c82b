package io.shardgate.routing.analysis;

import io.shardgate.routing.binding.BaseTable;
import io.shardgate.routing.binding.Binder;
import io.shardgate.routing.binding.Bindings;
import io.shardgate.routing.binding.Block;
import io.shardgate.routing.binding.ColumnRef;
import io.shardgate.routing.binding.Functions;
import io.shardgate.routing.binding.QueryTable;
import io.shardgate.routing.binding.Relation;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.hints.HintComment;
import io.shardgate.routing.hints.HintParser;
import io.shardgate.routing.lexer.Keywords;
import io.shardgate.routing.lexer.TokenKind;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.syntax.Dml;
import io.shardgate.routing.syntax.Expr;
import io.shardgate.routing.syntax.QualifiedName;
import io.shardgate.routing.syntax.Query;
import io.shardgate.routing.syntax.Source;
import io.shardgate.routing.syntax.Span;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One statement, parsed and bound: what every planner starts from. */
public final class BoundStatement {
    private final Tokens tokens;
    private final Catalog catalog;
    private final @Nullable String sessionKeyspace;
    private final Dml dml;
    private final Bindings bindings;
    private final Effects effects;
    private final Colocation colocation;

    public BoundStatement(Dml dml, Tokens tokens, Catalog catalog, @Nullable String sessionKeyspace) {
        this.tokens = tokens;
        this.catalog = catalog;
        this.sessionKeyspace = sessionKeyspace;
        this.dml = dml;
        this.bindings = Binder.bind(dml, tokens, catalog, sessionKeyspace);
        this.effects = EffectsReader.read(dml, tokens, bindings);
        this.colocation =
                new Colocation(bindings, catalog, effects.assignedVariables().isEmpty());
    }

    public Tokens tokens() {
        return tokens;
    }

    public Catalog catalog() {
        return catalog;
    }

    public @Nullable String sessionKeyspace() {
        return sessionKeyspace;
    }

    public Dml dml() {
        return dml;
    }

    public Bindings bindings() {
        return bindings;
    }

    public Effects effects() {
        return effects;
    }

    public Colocation colocation() {
        return colocation;
    }

    /** Whether any token of the span is this word or symbol. */
    public boolean mentions(Span span, String word) {
        return IntStream.range(span.from(), span.to()).anyMatch(index -> tokens.is(index, word));
    }

    /** Whether the span holds a parameter or a variable, whose type can change from one execution to the next. */
    public boolean hasOpenType(Span span) {
        return tokens.parametersBefore(span.to()) > tokens.parametersBefore(span.from())
                || IntStream.range(span.from(), span.to())
                        .anyMatch(index -> tokens.kind(index) == TokenKind.USER_VARIABLE);
    }

    /** No changes yet, but ready to keep the name of each select item that gets one. */
    public Splice clientText() {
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

    /** The statement as a shard must see it: without our hints, and with its own names for keyspace and tables. */
    public Splice shardText() {
        refuseWhatOnlyTheProxyAnswers();
        Splice splice = clientText();
        removeOwnHints(splice);
        bindings.tables().forEach(table -> rename(table, table.stored(), splice));
        for (Block block : bindings.blocks()) {
            block.inputs().forEach(input -> {
                if (input instanceof QueryTable table && table.origin() instanceof QueryTable.Common common) {
                    common.source().vindexHints().forEach(hint -> splice.remove(hint.span()));
                }
            });
            if (tokens.is(block.select().span().from(), "TABLE")) {
                // Only the long form takes an alias.
                splice.replace(Span.token(block.select().span().from()), "SELECT * FROM");
            }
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

    /** A name under a wrong keyspace stays as it is, for MySQL to reject. */
    private boolean isQualifiedByItsKeyspace(Expr node) {
        return (node instanceof Expr.Column column
                        && column.keyspace() != null
                        && bindings.column(column).isPresent())
                || (node instanceof Expr.Star star
                        && star.keyspace() != null
                        && catalog.vschema().keyspace(star.keyspace()).isPresent());
    }

    private static SqlTemplate withoutKeyspace(Expr name) {
        return SqlTemplate.of(new SqlTemplate.Slice(
                new Span(name.span().from() + 2, name.span().to())));
    }

    /** Points a table reference at a stored table of the shard that the text is sent to. */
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
        return bindings.blocks().stream()
                .flatMap(Block::inputs)
                .anyMatch(input -> input instanceof QueryTable table
                        && table.origin() instanceof QueryTable.Common common
                        && common.definition().name().equals(name));
    }

    /** The keyspace in which the statement runs: that of the table it writes, else of a sharded one, else of any. */
    public Optional<Keyspace> homeKeyspace() {
        List<BaseTable> written = writtenTables();
        return bindings.tables().stream()
                .min(Comparator.comparing((BaseTable table) -> !written.contains(table))
                        .thenComparing(BaseTable::isReference)
                        .thenComparing(table -> !table.isSharded()))
                .map(BaseTable::keyspace);
    }

    /** A shard on which MySQL can prepare the statement as it stands. */
    public Optional<Shard> shardWithAllTables(Keyspace keyspace) {
        return keyspace.shards().stream()
                .filter(shard -> bindings.tables().stream()
                        .allMatch(table -> table.stored().shards().contains(shard)))
                .findFirst();
    }

    /** The keyspaces of the stored functions that it calls. */
    public Set<String> functionKeyspaces() {
        List<String> hosts = possibleHosts();
        Set<String> keyspaces = new HashSet<>();
        bindings.nodes().forEach(node -> {
            if (node instanceof Expr.Call call && call.keyspace() != null) {
                keyspaces.add(call.keyspace());
            } else if (node instanceof Expr.Call call) {
                String name = tokens.name(call.span().from());
                if (sessionKeyspace != null && catalog.hasFunction(sessionKeyspace, name)) {
                    keyspaces.add(sessionKeyspace);
                } else if (hosts.stream().anyMatch(host -> catalog.hasFunction(host, name))) {
                    // A shard would look in its own database, where MySQL looks in the session's.
                    throw sessionKeyspace == null
                            ? ErrorCode.NO_DATABASE_SELECTED.error()
                            : ErrorCode.NO_SUCH_FUNCTION.error(sessionKeyspace, name);
                }
            }
        });
        return keyspaces;
    }

    /** The keyspaces on whose shards it may run. */
    private List<String> possibleHosts() {
        if (!bindings.tables().isEmpty()) {
            return bindings.tables().stream()
                    .map(table -> table.keyspace().name())
                    .distinct()
                    .toList();
        }
        boolean staysHome = sessionKeyspace != null
                && catalog.vschema().keyspace(sessionKeyspace).isPresent()
                && bindings.nodes().noneMatch(node -> Functions.isOneOf(node, Functions.NAMED_LOCKS));
        return staysHome ? List.of() : List.copyOf(catalog.functions().keySet());
    }

    /** The tables whose rows it may change. */
    public List<BaseTable> writtenTables() {
        List<Relation> candidates = bindings.root().arms().getFirst().relations();
        Stream<Relation> written = switch (dml) {
            case Dml.Read read -> Stream.empty();
            case Dml.Evaluate evaluate -> Stream.empty();
            case Dml.Insert insert -> candidates.stream();
            case Dml.Update update ->
                update.assignments().stream()
                        .flatMap(assignment -> bindings.column(assignment.column()).stream())
                        .map(ColumnRef::relation);
            case Dml.Delete delete ->
                candidates.stream()
                        .filter(relation -> delete.targets().isEmpty()
                                || delete.targets().stream()
                                        .anyMatch(target -> target.name().equals(relation.name())));
        };
        return written.filter(BaseTable.class::isInstance)
                .map(BaseTable.class::cast)
                .distinct()
                .toList();
    }
}
