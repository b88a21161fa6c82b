package io.shardgate.routing.planner.ddl;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.parser.DmlParser;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the shards that a DDL statement must run on, and its SQL for each. */
public final class DdlPlanner {
    public static final String SCRATCH_NAME = "shardgate_scratch";

    /** The table on which DDL has its dry run. */
    public static final String SCRATCH = "`_shardgate`.`" + SCRATCH_NAME + "`";

    private final Ddl ddl;
    private final Tokens tokens;
    private final PlanningContext context;
    private final Map<QualifiedName, Resolution.Found> tables = new HashMap<>();

    private DdlPlanner(Ddl ddl, Tokens tokens, PlanningContext context) {
        this.ddl = ddl;
        this.tokens = tokens;
        this.context = context;
        ddl.names().forEach(name -> tables.put(name, locate(name)));
    }

    public static DdlPlan plan(Ddl ddl, Tokens tokens, PlanningContext context) {
        return new DdlPlanner(ddl, tokens, context).plan();
    }

    private Resolution.Found locate(QualifiedName name) {
        // An unqualified name after REFERENCES is in the child table's database, not the session's.
        String keyspace =
                isParent(name) ? table(ddl.targets().getFirst()).keyspace().name() : context.keyspace();
        return StoredTable.locate(name, context.catalog().vschema(), keyspace);
    }

    private boolean isParent(QualifiedName name) {
        return tokens.is(name.span().from() - 1, "REFERENCES");
    }

    private DdlPlan plan() {
        Keyspace keyspace = table(ddl.targets().getFirst()).keyspace();
        if (tables.values().stream().anyMatch(table -> !table.keyspace().equals(keyspace))) {
            throw ErrorCode.UNSUPPORTED.error("a definition that names tables of several keyspaces");
        }
        ddl.renames().forEach(this::refuseMovingRows);
        if (ddl.dropsRows() && keyspace.sharded() && ddl.references().stream().anyMatch(name -> !isParent(name))) {
            throw ErrorCode.UNSUPPORTED.error("EXCHANGE PARTITION in a sharded keyspace");
        }
        Splice splice = body(keyspace);
        if (ddl.definer() != null) {
            // Drop DEFINER: it names an account of another server, and the backend user must act only as itself.
            splice.remove(ddl.definer());
        }
        tables.forEach((name, table) -> {
            String real = table.table().name().name();
            if (name.keyspace() != null || !real.equals(name.name())) {
                splice.replace(name.span(), SqlTemplate.quote(real));
            }
        });
        List<Table> targets = Lists.map(ddl.targets(), name -> table(name).table());
        ddl.requalify(splice, keyspace.name(), targets.getFirst().name().name());
        Map<Shard, SqlTemplate> statements = new LinkedHashMap<>();
        for (Shard shard : keyspace.shards()) {
            List<QualifiedName> present =
                    Lists.filter(ddl.targets(), name -> shardsOf(name).contains(shard));
            if (!present.isEmpty()) {
                refuseAbsent(Lists.filter(ddl.references(), name -> !isParent(name)), shard);
                statements.put(
                        shard, present.size() == ddl.targets().size() ? splice.statement() : only(present, splice));
            }
        }
        if (ddl.kind() == Ddl.Kind.TRUNCATE_TABLE
                && context.catalog().table(targets.getFirst().name()) != null) {
            for (StoredTable copy :
                    StoredTable.of(targets.getFirst().name(), context.catalog()).withCopies(context.catalog())) {
                SqlTemplate truncate = SqlTemplate.of("TRUNCATE TABLE " + copy.quoted());
                copy.shards().forEach(shard -> statements.putIfAbsent(shard, truncate));
            }
        }
        List<DdlPlan.Rename> renames = Lists.map(
                ddl.renames(),
                rename -> new DdlPlan.Rename(
                        table(rename.from()).table(), table(rename.to()).table()));
        return new DdlPlan(keyspace, statements, targets, renames, dryRun(keyspace, splice));
    }

    private @Nullable SqlTemplate dryRun(Keyspace keyspace, Splice splice) {
        boolean defines = ddl.kind() == Ddl.Kind.CREATE_TABLE || ddl.kind() == Ddl.Kind.ALTER_TABLE;
        if (!defines || !(keyspace.sharded() || keyspace.foreignKeyMode() == Keyspace.ForeignKeyMode.DISALLOW)) {
            return null;
        }
        Splice scratch = splice.copy();
        scratch.replace(ddl.targets().getFirst().span(), SCRATCH);
        ddl.requalify(scratch, keyspace.name(), SCRATCH_NAME);
        ddl.renames().forEach(rename -> scratch.replace(rename.to().span(), SCRATCH));
        return scratch.statement();
    }

    static BoundStatement bind(Span query, Tokens tokens, PlanningContext context) {
        Dml read = new Dml.Read(DmlParser.parseQuery(tokens, query.from(), query.to()), null);
        return new BoundStatement(read, tokens, context.catalog(), context.keyspace());
    }

    private Splice body(Keyspace keyspace) {
        if (ddl.query() == null) {
            return new Splice(tokens.count());
        }
        BoundStatement query = bind(ddl.query(), tokens, context);
        if (query.bindings().tables().stream()
                        .anyMatch(table -> !table.keyspace().equals(keyspace))
                || query.functionKeyspaces().stream().anyMatch(owner -> !owner.equals(keyspace.name()))) {
            throw ErrorCode.UNSUPPORTED.error("a view of another keyspace's tables");
        }
        for (BaseTable table : query.bindings().tables()) {
            if (!table.stored().shards().containsAll(shardsOf(ddl.targets().getFirst()))) {
                throw ErrorCode.UNSUPPORTED.error(
                        "a view on a shard that lacks %s; pin the view beside it in the vschema"
                                .formatted(table.schema().name()));
            }
        }
        return query.shardText();
    }

    /** DROP or RENAME for a shard that holds only some of the tables. */
    private SqlTemplate only(List<QualifiedName> present, Splice splice) {
        List<SqlTemplate> items = Lists.map(
                present,
                name -> ddl.renames().stream()
                        .filter(rename -> rename.from().equals(name))
                        .map(rename -> splice.text(
                                name.span().from(), rename.to().span().to()))
                        .findFirst()
                        .orElseGet(() -> splice.text(name.span())));
        return SqlTemplate.of(splice.text(0, ddl.targets().getFirst().span().from()), SqlTemplate.join(",", items));
    }

    private void refuseMovingRows(Ddl.Rename rename) {
        Table from = table(rename.from()).table();
        Table to = table(rename.to()).table();
        if (from.kind() != to.kind()
                || !shardsOf(rename.from()).equals(shardsOf(rename.to()))
                || !from.columnVindexes().equals(to.columnVindexes())) {
            throw ErrorCode.UNSUPPORTED.error(
                    "renaming %s to %s, which the vschema places differently".formatted(from.name(), to.name()));
        }
    }

    private void refuseAbsent(List<QualifiedName> names, Shard shard) {
        for (QualifiedName name : names) {
            if (!shardsOf(name).contains(shard)) {
                throw ErrorCode.UNSUPPORTED.error(
                        "a definition that needs %s on shard %s".formatted(name.name(), shard));
            }
        }
    }

    private List<Shard> shardsOf(QualifiedName name) {
        return table(name).keyspace().shardsOf(table(name).table());
    }

    private Resolution.Found table(QualifiedName name) {
        return requireNonNull(tables.get(name));
    }
}
