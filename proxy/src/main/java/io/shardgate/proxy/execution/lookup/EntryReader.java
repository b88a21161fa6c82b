package io.shardgate.proxy.execution.lookup;

import io.shardgate.proxy.execution.rows.ExactValues;
import io.shardgate.proxy.execution.rows.KeyLiteral;
import io.shardgate.routing.plan.route.LookupKey;
import io.shardgate.routing.semantics.binding.StoredTable;
import io.shardgate.routing.semantics.catalog.Catalog;
import io.shardgate.routing.semantics.catalog.ColumnSchema;
import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.key.KeyMapper;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Derives from a table's rows the entries that a lookup vindex must have for them. */
final class EntryReader {
    private final StoredTable table;
    private final ColumnVindex primary;
    private final List<ColumnSchema> from;
    private final List<ColumnSchema> placing;
    private final Catalog catalog;
    private final LookupQueries queries;

    EntryReader(StoredTable table, ColumnVindex vindex, Catalog catalog, LookupQueries queries) {
        this.table = table;
        this.primary = table.primaryVindex();
        this.from = table.vindexColumns(vindex);
        this.placing = table.vindexColumns(primary);
        this.catalog = catalog;
        this.queries = queries;
    }

    /** The select list with which each row must begin. */
    String items() {
        return Stream.concat(from.stream(), placing.stream())
                .map(ExactValues::selectKey)
                .collect(Collectors.joining(", "));
    }

    /** If the table's primary vindex is a lookup too, rows that are missing from that lookup are left out. */
    List<LookupEntry> entries(List<byte[] @Nullable []> rows) {
        List<Optional<KeyspaceId>> ids = place(Lists.map(rows, row -> ExactValues.keys(placing, row, from.size())));
        return IntStream.range(0, rows.size())
                .mapToObj(index ->
                        ids.get(index).map(id -> new LookupEntry(ExactValues.keys(from, rows.get(index), 0), id)))
                .flatMap(Optional::stream)
                .toList();
    }

    private List<Optional<KeyspaceId>> place(List<List<KeyLiteral>> keys) {
        if (primary.vindex() instanceof LookupVindex) {
            return new LookupTable(LookupKey.of(table, primary, catalog), queries).keyspaceIds(keys);
        }
        KeyMapper mapper = table.mapper(primary);
        return keys.stream()
                .map(key -> Optional.of(mapper.placeStored(Lists.map(key, KeyLiteral::value))))
                .toList();
    }
}
