package io.shardgate.proxy.objects;

import io.shardgate.proxy.execution.Execution;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.PreviousStatement;
import io.shardgate.proxy.metadata.ShardText;
import io.shardgate.proxy.protocol.Capability;
import io.shardgate.proxy.protocol.OkPacket;
import io.shardgate.proxy.shard.Lease;
import io.shardgate.routing.catalog.Catalog;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.lexer.Tokens;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.route.Variables;
import io.shardgate.routing.splice.Splice;
import io.shardgate.routing.splice.SqlTemplate;
import io.shardgate.routing.statement.ObjectStatement;
import io.shardgate.routing.statement.ProgramBody;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Procedures, functions and triggers. A shard runs them on its own rows, so they need an unsharded keyspace. */
public final class StoredPrograms {
    private StoredPrograms() {}

    /** The DEFINER is left out, so a program never has more rights than the backend account. */
    public static OkPacket define(Execution execution, ObjectStatement.Program program) {
        Tokens tokens = execution.tokens();
        Keyspace keyspace = execution.keyspace(program.name().keyspace());
        if (keyspace.sharded() && !tokens.is(0, "DROP")) {
            throw inShardedKeyspace(tokens.word(program.kindToken()).toLowerCase(Locale.ROOT), keyspace);
        }
        execution.transactions().commitForDdl();
        Splice splice = new Splice(tokens.count());
        // Without a database, DROP FUNCTION would first look among the server's loadable functions.
        splice.replace(
                program.name().span(),
                tokens.is(0, "DROP") ? SqlTemplate.Marker.DATABASE_QUALIFIER : SqlTemplate.EMPTY,
                SqlTemplate.quote(program.name().name()));
        ProgramBody.check(tokens, program.name().span().to(), surroundings(execution, keyspace), splice);
        SqlTemplate sql = SqlTemplate.of(tokens.word(0), splice.text(program.kindToken(), tokens.count()));
        try {
            return EveryShard.run(execution, keyspace, sql);
        } finally {
            execution.services().control().schema().refresh(keyspace.name());
        }
    }

    public static OkPacket call(Execution execution, ObjectStatement.Call call) {
        Tokens tokens = execution.tokens();
        Keyspace keyspace = execution.keyspace(call.procedure().keyspace());
        if (keyspace.sharded()) {
            throw inShardedKeyspace("procedure", keyspace);
        }
        if (!execution.session().client().has(Capability.MULTI_RESULTS)) {
            throw ErrorCode.CALL_NEEDS_MULTI_RESULTS.error();
        }
        Splice splice = new Splice(tokens.count());
        splice.replace(
                call.procedure().span(), SqlTemplate.quote(call.procedure().name()));
        Lease lease = execution
                .transactions()
                .open(keyspace.shards(), Effects.Access.WRITE)
                .getFirst();
        return execution
                .transactions()
                .call(
                        lease,
                        () -> new CommittingProcedures(lease, execution.database(lease.shard()))
                                .include(call.procedure().name()),
                        () -> relayResults(execution, lease, splice.statement()));
    }

    private static OkPacket relayResults(Execution execution, Lease lease, SqlTemplate call) {
        PreviousStatement.sendAfter(execution.session(), lease, execution.request(call, lease.shard()));
        OkPacket end = OneShard.relay(lease, execution.answer(), lease.names()::columns);
        while (end.hasMoreResults()) {
            execution.answer().endResult(end, execution.transactions().statusFlags());
            end = OneShard.relay(lease, execution.answer(), lease.names()::columns);
        }
        List<String> outputs = Variables.userNames(execution.tokens());
        Effects effects = new Effects(Effects.Access.WRITE, outputs, true, Effects.Ids.NEVER, true, false, false, true);
        return OneShard.finish(execution, lease, effects, end);
    }

    private static ProgramBody.Surroundings surroundings(Execution execution, Keyspace keyspace) {
        Lease lease = execution.transactions().borrow(keyspace.shards().getFirst());
        Catalog catalog = execution.services().catalog();
        Set<String> databases = lowerCase(
                lease,
                "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME <> DATABASE()",
                "SCHEMA_NAME");
        Set<String> variables = lowerCase(lease, "SHOW SESSION VARIABLES", "VARIABLE_NAME");
        Set<String> copied = catalog.vschema().whole().keyspaces().values().stream()
                .flatMap(holder -> holder.tables().values().stream())
                .flatMap(table -> table.source() == null ? Stream.empty() : Stream.of(table.source(), table.name()))
                .filter(name -> name.keyspace().equals(keyspace.name()))
                .map(TableName::name)
                .collect(Collectors.toSet());
        return new ProgramBody.Surroundings(keyspace.name(), databases, variables, copied);
    }

    private static Set<String> lowerCase(Lease lease, String sql, String column) {
        return ShardText.query(lease, sql).stream()
                .map(row -> ShardText.cell(row, column).toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
    }

    private static SqlError inShardedKeyspace(String kind, Keyspace keyspace) {
        return ErrorCode.UNSUPPORTED.error(
                "a %s in sharded keyspace %s, where it would see and write one shard's rows alone"
                        .formatted(kind, keyspace.name()));
    }
}
