package io.shardgate.proxy.handler;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.planner.statement.Load;
import io.shardgate.routing.planner.statement.ObjectStatement;
import io.shardgate.routing.planner.statement.Statement;
import io.shardgate.routing.semantics.catalog.TableSchema;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the shards on which a statement that has no plan may run stored code. */
final class UnplannedCode {
    private UnplannedCode() {}

    static List<Shard> of(StatementContext context, Statement statement) {
        return switch (statement) {
            case ObjectStatement.Call call ->
                List.of(context.keyspace(call.procedure().keyspace()).shards().getFirst());
            case Load load -> ofLoad(context, load);
            case Statement.Definition(Ddl ddl) when ddl.kind() != Ddl.Kind.CREATE_VIEW -> ofQuery(context);
            case ObjectStatement.Temporary temporary -> ofQuery(context);
            default -> List.of();
        };
    }

    private static List<Shard> ofLoad(StatementContext context, Load load) {
        PlanningContext planning = context.planningContext();
        Resolution.Found target = planning.locate(load.table());
        TableSchema schema = planning.catalog().table(target.table().name());
        boolean mayCall = !target.keyspace().sharded() && !load.assignments().isEmpty();
        return mayCall || schema == null || schema.hasTriggers() || schema.isView()
                ? target.keyspace().shardsOf(target.table())
                : List.of();
    }

    /** For CREATE TABLE .. SELECT. Only unsharded keyspaces have stored functions, or views that aren't inlined. */
    private static List<Shard> ofQuery(StatementContext context) {
        Tokens tokens = context.tokens();
        if (!tokens.is(0, "CREATE")
                || IntStream.range(3, tokens.count())
                        .noneMatch(index -> tokens.isAny(index, "SELECT", "TABLE", "ROW"))) {
            return List.of();
        }
        VSchema vschema = context.catalog().vschema();
        return Stream.concat(
                        Stream.ofNullable(context.planningContext().keyspace()),
                        IntStream.range(0, tokens.count())
                                .filter(index -> tokens.is(index + 1, "."))
                                .mapToObj(tokens::name))
                .distinct()
                .flatMap(name -> vschema.keyspace(name).stream())
                .filter(keyspace -> !keyspace.sharded())
                .map(keyspace -> keyspace.shards().getFirst())
                .toList();
    }
}
