package io.shardgate.proxy.session;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.routing.binding.StoredTable;
import io.shardgate.routing.catalog.TableSchema;
import io.shardgate.routing.ddl.Ddl;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.statement.Load;
import io.shardgate.routing.statement.ObjectStatement;
import io.shardgate.routing.statement.Statement;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.VSchema;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the shards on which a statement that has no plan may run stored code. */
final class UnplannedCode {
    private UnplannedCode() {}

    static List<Shard> of(Execution execution, Statement statement) {
        return switch (statement) {
            case ObjectStatement.Call call ->
                List.of(execution.keyspace(call.procedure().keyspace()).shards().getFirst());
            case Load load -> ofLoad(execution, load);
            case Statement.Definition(Ddl ddl) when ddl.kind() != Ddl.Kind.CREATE_VIEW -> ofQuery(execution);
            case ObjectStatement.Temporary temporary -> ofQuery(execution);
            default -> List.of();
        };
    }

    private static List<Shard> ofLoad(Execution execution, Load load) {
        PlanningContext context = execution.planningContext();
        Resolution.Found target = StoredTable.locate(load.table(), context.catalog(), context.keyspace());
        TableSchema schema = context.catalog().table(target.table().name());
        boolean mayCall = !target.keyspace().sharded() && !load.assignments().isEmpty();
        return mayCall || schema == null || schema.hasTriggers() || schema.isView()
                ? StoredTable.shardsOf(target.keyspace(), target.table())
                : List.of();
    }

    /** CREATE TABLE .. SELECT. Functions, and views that aren't written out, live in unsharded keyspaces. */
    private static List<Shard> ofQuery(Execution execution) {
        Tokens tokens = execution.tokens();
        if (!tokens.is(0, "CREATE")
                || IntStream.range(3, tokens.count())
                        .noneMatch(index ->
                                tokens.is(index, "SELECT") || tokens.is(index, "TABLE") || tokens.is(index, "ROW"))) {
            return List.of();
        }
        VSchema vschema = execution.services().catalog().vschema();
        return Stream.concat(
                        Stream.ofNullable(execution.planningContext().keyspace()),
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
