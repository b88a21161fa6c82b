package io.shardgate.proxy.statement.objects;

import io.shardgate.proxy.cluster.ControlPlane;
import io.shardgate.proxy.execution.OneShard;
import io.shardgate.proxy.execution.PreviousStatement;
import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.execution.infoschema.ShardText;
import io.shardgate.proxy.mysql.protocol.Capability;
import io.shardgate.proxy.mysql.protocol.OkPacket;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import io.shardgate.routing.plan.Effects;
import io.shardgate.routing.plan.RowMovement;
import io.shardgate.routing.plan.Visibility;
import io.shardgate.routing.plan.route.Variables;
import io.shardgate.routing.planner.statement.ObjectStatement;
import io.shardgate.routing.planner.statement.ProgramBody;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Stored procedures, functions and triggers. They see only one shard's rows, so they need an unsharded keyspace. */
public final class StoredPrograms {
    private StoredPrograms() {}

    /** Runs CREATE, ALTER or DROP without its DEFINER, so a program never has more rights than the backend account. */
    public static OkPacket define(StatementContext context, ObjectStatement.Program program, ControlPlane control) {
        Tokens tokens = context.tokens();
        Keyspace keyspace = context.keyspace(program.name().keyspace());
        if (keyspace.sharded() && !tokens.is(0, "DROP")) {
            throw inShardedKeyspace(tokens.word(program.kindToken()).toLowerCase(Locale.ROOT), keyspace);
        }
        context.transactions().commitForDdl();
        Splice splice = new Splice(tokens.count());
        // Without a database qualifier, DROP FUNCTION would first look among the server's loadable functions.
        splice.replace(
                program.name().span(),
                tokens.is(0, "DROP") ? SqlTemplate.Marker.DATABASE_QUALIFIER : SqlTemplate.EMPTY,
                SqlTemplate.quote(program.name().name()));
        ProgramBody.check(tokens, program.name().span().to(), surroundings(context, keyspace), splice);
        SqlTemplate sql = SqlTemplate.of(tokens.word(0), splice.text(program.kindToken(), tokens.count()));
        control.prepareSchemaChange(keyspace);
        try {
            return EveryShard.run(context, keyspace, sql);
        } finally {
            control.publishSchema(keyspace, keyspace.shards());
        }
    }

    public static OkPacket call(StatementContext context, ObjectStatement.Call call) {
        Tokens tokens = context.tokens();
        Keyspace keyspace = context.keyspace(call.procedure().keyspace());
        if (keyspace.sharded()) {
            throw inShardedKeyspace("procedure", keyspace);
        }
        if (!context.session().client().has(Capability.MULTI_RESULTS)) {
            throw ErrorCode.CALL_NEEDS_MULTI_RESULTS.error();
        }
        Splice splice = new Splice(tokens.count());
        splice.replace(
                call.procedure().span(), SqlTemplate.quote(call.procedure().name()));
        ShardConnection connection =
                context.transactions().openForStoredCode(keyspace.shards().getFirst(), true);
        return context.transactions()
                .call(
                        connection,
                        () -> new CommittingProcedures(connection, context.database(connection.shard()))
                                .mayCommit(call.procedure().name()),
                        () -> relayResults(context, connection, splice.statement()));
    }

    private static OkPacket relayResults(StatementContext context, ShardConnection connection, SqlTemplate call) {
        PreviousStatement.sendAfter(context.session(), connection, context.request(call, connection.shard()));
        OkPacket end = OneShard.relay(connection, context.answer(), connection.names()::columns);
        while (end.hasMoreResults()) {
            context.answer().endResult(end, context.transactions().statusFlags());
            end = OneShard.relay(connection, context.answer(), connection.names()::columns);
        }
        List<String> outputs = Variables.userNames(context.tokens());
        Set<Effects.Trait> traits = Set.of(Effects.Trait.SETS_INSERT_ID, Effects.Trait.COUNTS_ROWS);
        Effects effects = new Effects(
                Effects.Access.WRITE, outputs, Effects.Ids.NEVER, traits, RowMovement.NONE, Visibility.UNKNOWN);
        return OneShard.finish(context, connection, effects, end);
    }

    private static ProgramBody.Surroundings surroundings(StatementContext context, Keyspace keyspace) {
        ShardConnection connection = context.borrow(keyspace.shards().getFirst());
        Catalog catalog = context.catalog();
        Set<String> databases = lowerCase(
                connection,
                "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME <> DATABASE()",
                "SCHEMA_NAME");
        Set<String> variables = lowerCase(connection, "SHOW SESSION VARIABLES", "VARIABLE_NAME");
        Set<String> copied = catalog.vschema().whole().keyspaces().values().stream()
                .flatMap(holder -> holder.tables().values().stream())
                .flatMap(table -> table.source() == null ? Stream.empty() : Stream.of(table.source(), table.name()))
                .filter(name -> name.keyspace().equals(keyspace.name()))
                .map(TableName::name)
                .collect(Collectors.toSet());
        return new ProgramBody.Surroundings(keyspace.name(), databases, variables, copied);
    }

    private static Set<String> lowerCase(ShardConnection connection, String sql, String column) {
        return ShardText.query(connection, sql).stream()
                .map(row -> ShardText.cell(row, column).toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
    }

    private static SqlError inShardedKeyspace(String kind, Keyspace keyspace) {
        return ErrorCode.UNSUPPORTED.error(
                "a %s in sharded keyspace %s, where it would see and write one shard's rows alone"
                        .formatted(kind, keyspace.name()));
    }
}
