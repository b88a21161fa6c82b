package io.shardgate.proxy.statement.show;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.planner.statement.Show;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Gives a listing's columns the definitions that they have when MySQL makes the listing itself. */
final class ListingColumns {
    private final List<ColumnDefinition> originals;

    /** @param ofKeyspace whether the listing takes a FROM */
    ListingColumns(StatementContext context, Show.Listing listing, boolean ofKeyspace) {
        ShardConnection connection =
                context.transactions().borrow(context.someKeyspace().shards().getFirst());
        // Listing information_schema takes no privilege, and no name is empty.
        connection.send("SHOW "
                + (listing.full() && listing.subject() == Show.Subject.TABLES ? "FULL " : "")
                + listing.subject().name().replace('_', ' ')
                + (ofKeyspace ? " FROM information_schema" : "")
                + (listing.subject() == Show.Subject.PROCESSLIST ? "" : " LIKE ''"));
        Reply.Rows rows = connection.readRows();
        rows.drain();
        originals = rows.columns();
    }

    /** The first column's name can hold the keyspace and the pattern. An older server may lack a later column. */
    List<ColumnDefinition> restore(List<ColumnDefinition> columns) {
        return Stream.concat(
                        Stream.of(like(originals.getFirst(), columns.getFirst())),
                        columns.stream().skip(1).map(this::restoreByName))
                .toList();
    }

    private ColumnDefinition restoreByName(ColumnDefinition column) {
        return originals.stream()
                .filter(original -> Arrays.equals(original.name(), column.name()))
                .findFirst()
                .map(original -> like(original, column))
                .orElse(column);
    }

    /** The type says how the rows are encoded, so it must stay. */
    private static ColumnDefinition like(ColumnDefinition original, ColumnDefinition column) {
        ColumnDefinition typed = original.type() == column.type() ? original : column;
        return new ColumnDefinition(
                original.schema(),
                original.table(),
                original.originalTable(),
                column.name(),
                original.originalName().length == 0 ? original.originalName() : column.name(),
                typed.collationId(),
                typed.length(),
                typed.type(),
                typed.flags(),
                typed.decimals());
    }
}
