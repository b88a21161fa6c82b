package io.shardgate.routing.planner.ddl;

import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.Splice;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * DDL on tables or views. The proxy parses only the names in it, and leaves the rest to MySQL.
 *
 * @param targets the tables or views that it creates, changes or drops
 * @param renames old and new table names
 * @param references other tables that it names, after LIKE or REFERENCES
 * @param query a view's query, or that of CREATE TABLE .. SELECT
 * @param definer a view's DEFINER clause
 * @param qualifiers each place where the target's name qualifies a column, as in {@code t.c}
 * @param conditional whether it has IF EXISTS or IF NOT EXISTS before its targets
 * @param dropsRows whether it drops, truncates or exchanges a partition
 */
public record Ddl(
        Kind kind,
        List<QualifiedName> targets,
        List<Rename> renames,
        List<QualifiedName> references,
        List<QualifiedName> qualifiers,
        @Nullable Span query,
        @Nullable Span definer,
        List<ColumnMove> columnMoves,
        boolean conditional,
        boolean mentionsAutoIncrement,
        boolean dropsRows) {
    public enum Kind {
        CREATE_TABLE,
        /** Also CREATE INDEX and DROP INDEX. */
        ALTER_TABLE,
        RENAME_TABLE,
        TRUNCATE_TABLE,
        DROP_TABLE,
        /** Also ALTER VIEW. */
        CREATE_VIEW,
        DROP_VIEW
    }

    /** A renamed column, or a dropped one if {@code to} is null. Comparing definitions can't detect a rename. */
    public record ColumnMove(String from, @Nullable String to) {}

    public record Rename(QualifiedName from, QualifiedName to) {}

    /** The table after LIKE. */
    public Optional<QualifiedName> model(Tokens tokens) {
        return Lists.find(references, name -> tokens.is(name.span().from() - 1, "LIKE"));
    }

    /** Rewrites column qualifiers to the shard's table name. One with a wrong keyspace stays, for MySQL to reject. */
    public void requalify(Splice splice, String keyspace, String table) {
        qualifiers.stream()
                .filter(name -> name.keyspace() == null || name.keyspace().equals(keyspace))
                .forEach(name -> splice.replace(name.span(), SqlTemplate.quote(table)));
    }

    /** Every table name in its text, outside {@link #query}. */
    public List<QualifiedName> names() {
        return Stream.of(targets.stream(), renames.stream().map(Rename::to), references.stream())
                .flatMap(Function.identity())
                .toList();
    }
}
