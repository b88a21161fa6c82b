package io.shardgate.routing.planner.write;

import io.shardgate.routing.plan.MultiShardPlan;
import io.shardgate.routing.plan.WritePlan;
import io.shardgate.routing.plan.WriteTarget;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.planner.analysis.Colocation;
import io.shardgate.routing.planner.analysis.Verdict;
import io.shardgate.routing.semantics.binding.BaseTable;
import io.shardgate.routing.semantics.binding.Block;
import io.shardgate.routing.semantics.binding.BuiltInFunctions;
import io.shardgate.routing.semantics.binding.Functions;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.syntax.Expr;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Plans a write that every copy of a reference table runs separately. Only a deterministic write qualifies. */
final class Replication {
    /** Functions whose result depends on a server's version, statistics, state or time zone tables. */
    private static final Set<String> SERVER_DEPENDENT = Set.of(
            "COMPRESS",
            "CONVERT_TZ",
            "CURRENT_ROLE",
            "ICU_VERSION",
            "MASTER_POS_WAIT",
            "MATCH",
            "PS_CURRENT_THREAD_ID",
            "PS_THREAD_ID",
            "ROLES_GRAPHML",
            "SOURCE_POS_WAIT",
            "STATEMENT_DIGEST",
            "VALIDATE_PASSWORD_STRENGTH",
            "VERSION",
            "WAIT_FOR_EXECUTED_GTID_SET");

    private final Write write;
    private final BoundStatement statement;
    private final BaseTable written;
    private final WriteTarget target;

    private Replication(Write write) {
        this.write = write;
        this.statement = write.statement;
        this.written = write.tables.getFirst();
        this.target = write.target(written);
    }

    static Verdict<MultiShardPlan> plan(Write write) {
        return new Replication(write).plan();
    }

    private Verdict<MultiShardPlan> plan() {
        if (write.tables.size() > 1) {
            return Verdict.no("it writes a reference table along with another");
        }
        if (!write.bindings.tables().stream().allMatch(this::isBesideEveryCopy)) {
            return Verdict.no("it reads tables that not every copy has beside it");
        }
        if (dependsOnOrder() || dependsOnServer() || needsTheProxy()) {
            return Verdict.no("the copies could come out differently");
        }
        List<WritePlan.Replicated.Copy> writes = new ArrayList<>();
        for (StoredTable copy : target.copies()) {
            Splice splice = statement.shardText();
            write.bindings.tables().stream()
                    .filter(this::isWritten)
                    .forEach(table -> statement.respelling().rename(table, copy, splice));
            writes.add(new WritePlan.Replicated.Copy(copy.shards(), splice.statement()));
        }
        return Verdict.yes(new WritePlan.Replicated(writes));
    }

    private boolean isWritten(BaseTable table) {
        return table.stored().name().equals(written.stored().name());
    }

    private boolean isBesideEveryCopy(BaseTable table) {
        return isWritten(table) || (target.copies().size() == 1 && Colocation.isReplicated(table, written.keyspace()));
    }

    /** Whether the result may depend on the order of rows, which can differ between servers. */
    private boolean dependsOnOrder() {
        return write.bindings.blocks().stream().anyMatch(this::mayChooseAmongRows)
                || (!write.isSingleTable() && write.action() != WritePlan.Action.DELETE)
                || write.bindings.insertedQuery().isPresent()
                || (write.action() != WritePlan.Action.INSERT && write.conflicts() == WritePlan.Conflicts.IGNORE);
    }

    /** Even DISTINCT and UNION choose, between values such as 'a' and 'A'. */
    private boolean mayChooseAmongRows(Block block) {
        return block.limit() != null
                || block.isGrouped()
                || !block.windows().isEmpty()
                || block.select().distinct()
                || write.bindings.isArmOfSetOperation(block);
    }

    private boolean dependsOnServer() {
        boolean byDefault = written.schema().columns().stream()
                .flatMap(column -> Stream.ofNullable(column.defaultValue()))
                .anyMatch(ColumnSchema.Default::differsByShard);
        return (byDefault && write.action() != WritePlan.Action.DELETE)
                || write.bindings.nodes().anyMatch(this::dependsOnServer);
    }

    private boolean dependsOnServer(Expr node) {
        int first = node.span().from();
        return switch (node) {
            case Expr.Variable variable -> statement.tokens().kind(first) == TokenKind.SYSTEM_VARIABLE;
            case Expr.Call call ->
                Functions.isVolatile(call)
                        || Functions.isOneOf(call, SERVER_DEPENDENT)
                        || !BuiltInFunctions.isNamedAt(statement.tokens(), first);
            default -> false;
        };
    }

    private boolean needsTheProxy() {
        return (write.action() == WritePlan.Action.INSERT && target.id() != null)
                || write.guardedChange(written, write.assignments().stream()).isPresent()
                || statement.effects().leavesState();
    }
}
