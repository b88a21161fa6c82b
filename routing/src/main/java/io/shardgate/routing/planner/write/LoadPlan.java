package io.shardgate.routing.planner.write;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.RowMovement;
import io.shardgate.routing.plan.SessionItem;
import io.shardgate.routing.plan.TableSet;
import io.shardgate.routing.plan.Visibility;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.plan.route.Variables;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.analysis.TableEffects;
import io.shardgate.routing.planner.statement.Load;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.lexer.Lexer;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.parser.DmlParser;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The plan of LOAD DATA LOCAL. It loads the table directly if one shard holds it whole. Otherwise the file is split
 * among the shards, or loaded into a working copy.
 *
 * @param into the table that {@code sql} loads, with any PARTITION clause
 * @param onWorkingCopies null when the table is loaded directly
 * @param split present when the file has a plain field for each key column, so that the proxy can route its rows
 */
public record LoadPlan(
        WriteTarget target,
        String into,
        SqlTemplate sql,
        Effects effects,
        WritePlan.@Nullable OnWorkingCopies onWorkingCopies,
        @Nullable Split split) {
    /** {@code onShard} loads one shard's part of the file. {@code fields} are the columns of the file's fields. */
    public record Split(LoadPlan onShard, List<ColumnSchema> fields) {}

    public static LoadPlan of(Load load, Tokens tokens, Catalog catalog, @Nullable String keyspace) {
        StoredTable table = StoredTable.resolve(load.table(), catalog, keyspace);
        if (table.schema().isView() && table.keyspace().sharded()) {
            throw ErrorCode.UNSUPPORTED.error("writing through a view of a sharded keyspace");
        }
        refuseForeignValues(load, tokens, catalog, keyspace);
        UncopiedChanges.refuse(new UncopiedChanges.Change(table, true, load.replaces(), Set.of()), catalog);
        WriteTarget target = WriteTargets.of(table, catalog);
        WriteTargets.refuseUncheckableKeys(target);
        boolean direct = target.stored().shards().size() == 1
                && !target.isReplicated()
                && !target.needsUpkeep()
                && target.id() == null;
        String name = target.stored().name().name();
        String partitions = tokens.text(load.table().span().to(), load.target().to());
        Effects effects = new Effects(
                Effects.Access.WRITE,
                Variables.userNames(tokens),
                Effects.Ids.PERHAPS,
                Set.of(Effects.Trait.USES_TABLES, Effects.Trait.READS_CLOCK),
                movement(target, load),
                new Visibility(TableSet.NONE, TableEffects.ofWrite(target.stored(), catalog), false, 0));
        String real = SqlTemplate.quote(name) + " " + partitions;
        LoadPlan onShard = new LoadPlan(target, real, loading(real, load, tokens), effects, null, null);
        if (direct) {
            return onShard;
        }
        String into = WriteTarget.workingName(name);
        SqlTemplate sql = loading(into, load, tokens);
        WritePlan.OnWorkingCopies onWorkingCopies = new WritePlan.OnWorkingCopies(
                target.stored().keyspace(),
                List.of(),
                List.of(new WritePlan.Written(target, into, partitions, List.of(), null)),
                WritePlan.Action.INSERT,
                load.replaces() ? WritePlan.Conflicts.REPLACE : WritePlan.Conflicts.IGNORE,
                !load.replaces(),
                true,
                false,
                sql,
                sql,
                "a file gives its rows");
        return new LoadPlan(target, into, sql, effects, onWorkingCopies, split(load, tokens, onShard));
    }

    private static RowMovement movement(WriteTarget target, Load load) {
        Set<TableName> table = target.isSharded() ? Set.of(target.stored().name()) : Set.of();
        return new RowMovement(Set.of(), load.replaces() ? table : Set.of(), table);
    }

    private static SqlTemplate loading(String table, Load load, Tokens tokens) {
        Splice splice = new Splice(tokens.count());
        splice.replace(load.target(), table);
        return splice.statement();
    }

    private static @Nullable Split split(Load load, Tokens tokens, LoadPlan onShard) {
        WriteTarget target = onShard.target();
        List<ColumnSchema> fields = load.fields().isEmpty()
                ? target.schema().visibleColumns()
                : load.fields().stream()
                        .filter(field -> tokens.isName(field.from()))
                        .flatMap(field -> Stream.ofNullable(target.schema().column(tokens.name(field.to() - 1))))
                        .distinct()
                        .toList();
        boolean plainFields =
                load.assignments().isEmpty() && fields.size() >= load.fields().size();
        boolean placedByFields = target.isSharded()
                && target.placement() != null
                && target.keyColumns().stream()
                        .allMatch(column -> fields.contains(column) && column.generated() == null);
        return plainFields
                        && placedByFields
                        && !target.needsUpkeep()
                        && !target.schema().hasTriggers()
                ? new Split(onShard, fields)
                : null;
    }

    /** The SET clause goes to the coordinator unchanged, so it may not read other tables or the client's session. */
    private static void refuseForeignValues(Load load, Tokens tokens, Catalog catalog, @Nullable String keyspace) {
        if (load.assignments().isEmpty()) {
            return;
        }
        Span name = load.table().span();
        Tokens update =
                Lexer.lex("UPDATE " + tokens.text(name) + " SET " + tokens.text(load.assignments()), tokens.dialect());
        BoundStatement statement = new BoundStatement(DmlParser.parse(update), update, catalog, keyspace);
        boolean asksSession = statement.bindings().nodes().anyMatch(node -> switch (node) {
            case Expr.Call call -> SessionItem.ofFunction(call.name()).isPresent();
            case Expr.Variable variable ->
                Variables.sessionName(update, variable.span().from())
                        .flatMap(SessionItem::ofVariable)
                        .isPresent();
            default -> false;
        });
        if (asksSession
                || statement.bindings().tables().size() > 1
                || !statement.functionKeyspaces().isEmpty()) {
            throw ErrorCode.UNSUPPORTED.error("a subquery, stored function or session value in LOAD DATA's SET");
        }
    }
}
