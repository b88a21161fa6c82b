package io.shardgate.routing.planner.ddl;

import static java.util.Objects.requireNonNull;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.plan.PlanningContext;
import io.shardgate.routing.planner.analysis.BoundStatement;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;

/**
 * The steps of CREATE TABLE .. SELECT.
 *
 * @param shard a shard that has all the query's tables
 * @param dryRun a dry run that creates the scratch table on that shard, with no rows
 * @param shardQuery the query with that shard's names
 * @param query the query as the client wrote it
 * @param verb INSERT, INSERT IGNORE or REPLACE, for loading the rows
 */
public record TableFromQuery(
        Resolution.Found table,
        Shard shard,
        SqlTemplate dryRun,
        SqlTemplate shardQuery,
        SqlTemplate query,
        String verb) {
    public static TableFromQuery plan(Ddl ddl, Tokens tokens, PlanningContext context) {
        QualifiedName name = ddl.targets().getFirst();
        Resolution.Found table = StoredTable.locate(name, context.catalog().vschema(), context.keyspace());
        Span query = requireNonNull(ddl.query());
        BoundStatement bound = DdlPlanner.bind(query, tokens, context);
        Shard shard = bound.shardWithAllTables(bound.homeKeyspace().orElse(table.keyspace()))
                .orElseThrow(
                        () -> ErrorCode.UNSUPPORTED.error("CREATE TABLE .. SELECT from tables that share no shard"));

        Splice splice = bound.shardText();
        // Unqualify foreign key parents: the dry run doesn't need them, and its DDL is reused on every shard.
        ddl.references().forEach(parent -> splice.replace(parent.span(), SqlTemplate.quote(parent.name())));
        ddl.requalify(splice, table.keyspace().name(), DdlPlanner.SCRATCH_NAME);
        return new TableFromQuery(
                table,
                shard,
                SqlTemplate.of(
                        "CREATE TABLE " + DdlPlanner.SCRATCH,
                        splice.text(name.span().to(), endOfDefinition(query, tokens)),
                        "AS (",
                        splice.text(query),
                        ") LIMIT 0"),
                splice.text(query),
                SqlTemplate.of(query),
                verb(query, tokens));
    }

    /** The verb that loads the rows of CREATE TABLE .. SELECT: INSERT, INSERT IGNORE or REPLACE. */
    public static String verb(Span query, Tokens tokens) {
        int option = endOfDefinition(query, tokens) - 1;
        return tokens.is(option, "REPLACE") ? "REPLACE" : tokens.is(option, "IGNORE") ? "INSERT IGNORE" : "INSERT";
    }

    /** Where the text before the query ends, without the optional AS. */
    public static int endOfDefinition(Span query, Tokens tokens) {
        return tokens.is(query.from() - 1, "AS") ? query.from() - 1 : query.from();
    }
}
