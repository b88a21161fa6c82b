package io.shardgate.proxy.statement.show;

import io.shardgate.proxy.execution.StatementContext;
import io.shardgate.proxy.mysql.client.Reply;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.session.connections.ShardConnection;
import io.shardgate.routing.planner.statement.Show;
import io.shardgate.routing.support.Lists;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Gives an emulated SHOW listing the column definitions that MySQL's own SHOW has. */
final class ListingColumns {
    private final List<ColumnDefinition> originals;

    /** {@code ofKeyspace} says whether this SHOW takes a FROM clause. */
    ListingColumns(StatementContext context, Show.Listing listing, boolean ofKeyspace) {
        ShardConnection connection = context.transactions()
                .borrowToRead(context.someKeyspace().shards().getFirst());
        // Only the columns are wanted: information_schema needs no privilege, and LIKE '' matches no row.
        connection.send("SHOW "
                + (listing.full() && listing.subject() == Show.Subject.TABLES ? "FULL " : "")
                + listing.subject().name().replace('_', ' ')
                + (ofKeyspace ? " FROM information_schema" : "")
                + (listing.subject() == Show.Subject.PROCESSLIST ? "" : " LIKE ''"));
        Reply.Rows rows = connection.readRows();
        rows.drain();
        originals = rows.columns();
    }

    /** Matches by name, as an older server may lack a column. The first column's name varies, as in Tables_in_shop. */
    List<ColumnDefinition> restore(List<ColumnDefinition> columns) {
        return Stream.concat(
                        Stream.of(like(originals.getFirst(), columns.getFirst())),
                        columns.stream().skip(1).map(this::restoreByName))
                .toList();
    }

    private ColumnDefinition restoreByName(ColumnDefinition column) {
        return Lists.find(originals, original -> Arrays.equals(original.name(), column.name()))
                .map(original -> like(original, column))
                .orElse(column);
    }

    /** Keeps the column's own type where the two differ, because the type says how the rows are encoded. */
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
