package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Binder;
import io.shardgate.routing.semantics.binding.Bindings;
import io.shardgate.routing.semantics.binding.ColumnRef;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.QueryTable;
import io.shardgate.routing.semantics.binding.Relation;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Locking;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.TableName;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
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
    private final boolean assignsPerRow;
    private final Respelling respelling;

    public BoundStatement(Dml dml, Tokens tokens, Catalog catalog, @Nullable String sessionKeyspace) {
        this.tokens = tokens;
        this.catalog = catalog;
        this.sessionKeyspace = sessionKeyspace;
        this.dml = dml;
        this.assignsPerRow = mentions(new Span(0, tokens.count()), ":=");
        this.bindings = Binder.bind(dml, tokens, catalog, sessionKeyspace);
        this.respelling = new Respelling(dml, tokens, bindings, catalog);
        this.effects = EffectsReader.read(dml, tokens, bindings, catalog, writtenTables());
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

    /** Whether an expression assigns a variable with {@code :=}, which unlike INTO happens for each row. */
    public boolean assignsPerRow() {
        return assignsPerRow;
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

    /** The client's text, for editing. A select item that is edited keeps its original column name. */
    public Splice clientText() {
        return respelling.clientText();
    }

    /** The text for a shard, for editing: without the proxy's hints, and with the shard's database and table names. */
    public Splice shardText() {
        return respelling.shardText();
    }

    public Respelling respelling() {
        return respelling;
    }

    /** The keyspace in which the statement runs: that of its written table, else of a sharded table, else of any. */
    public Optional<Keyspace> homeKeyspace() {
        List<BaseTable> written = writtenTables();
        return bindings.tables().stream()
                .min(Comparator.comparing((BaseTable table) -> !written.contains(table))
                        .thenComparing(BaseTable::isReference)
                        .thenComparing(table -> !table.isSharded()))
                .map(BaseTable::keyspace);
    }

    /** A shard that has all the statement's tables, so that MySQL can prepare the statement there. */
    public Optional<Shard> shardWithAllTables(Keyspace keyspace) {
        return keyspace.shards().stream()
                .filter(shard -> bindings.tables().stream()
                        .allMatch(table -> table.stored().shards().contains(shard)))
                .findFirst();
    }

    /** Whether READ ONLY allows the statement. MySQL opens every table that an UPDATE joins for writing. */
    public boolean opensNoStoredTableToWrite() {
        List<Relation> joined =
                dml instanceof Dml.Update ? bindings.root().arms().getFirst().relations() : List.of();
        return bindings.tables().stream()
                .filter(table -> joined.contains(table)
                        || writtenTables().contains(table)
                        || bindings.lockOn(table).filter(Locking::exclusive).isPresent())
                .allMatch(table -> catalog.temporary().contains(table.stored().name()));
    }

    /** MySQL can use a temporary table only once in a statement. */
    public void refuseReopenedTables() {
        // Each use of a CTE opens the CTE's tables again.
        Set<Query.CommonTable> used = Collections.newSetFromMap(new IdentityHashMap<>());
        Stream<BaseTable> usedAgain = bindings.queryTables()
                .filter(table -> table.origin() instanceof QueryTable.Common common && !used.add(common.definition()))
                .flatMap(table -> table.query().baseTables().stream());
        Set<TableName> opened = new HashSet<>();
        for (BaseTable table :
                Stream.concat(bindings.tables().stream(), usedAgain).toList()) {
            TableName name = table.stored().name();
            if (catalog.temporary().contains(name) && !opened.add(name)) {
                throw ErrorCode.CANT_REOPEN_TABLE.error(table.name());
            }
        }
    }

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
                    // MySQL looks for the function in the session's database, but a shard would find its own.
                    throw sessionKeyspace == null
                            ? ErrorCode.NO_DATABASE_SELECTED.error()
                            : ErrorCode.NO_SUCH_FUNCTION.error(sessionKeyspace, name);
                }
            }
        });
        return keyspaces;
    }

    /** The keyspaces on whose shards the statement may run. */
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
