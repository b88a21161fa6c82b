package io.shardgate.vschema.key;

import static java.util.Objects.requireNonNullElse;

import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.FunctionalVindex;
import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.vindex.Input;
import io.shardgate.vschema.vindex.Key;
import io.shardgate.vschema.vindex.LooseKey;
import io.shardgate.vschema.vindex.SingleColumnFunction;
import io.shardgate.vschema.vindex.VindexFunction;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Maps values to keyspace ids for one functional vindex on columns of known types, so that values that are equal in
 * MySQL get the same id. Immutable. Build it while planning, because that may load collation tables.
 *
 * <p>A string must be given in the connection's character set, and be compared under the column's own collation. The
 * caller must handle COLLATE, ESCAPE, a zero in an AUTO_INCREMENT column, and triggers.
 */
public final class KeyMapper {
    private final ColumnVindex vindex;
    private final VindexFunction function;
    private final List<ColumnType> types;
    private final List<KeyColumn> columns;

    private KeyMapper(ColumnVindex vindex, VindexFunction function, List<ColumnType> types) {
        this.vindex = vindex;
        this.function = function;
        this.types = List.copyOf(types);
        List<Input> inputs = function.inputs();
        this.columns = IntStream.range(0, inputs.size())
                .mapToObj(i -> KeyColumns.of(types.get(i), inputs.get(i)))
                .toList();
        if (inputs.contains(Input.LOOSE_TEXT)) {
            // Loads the collation weights now, so that an event loop never has to.
            LooseKey.load();
        }
    }

    /** {@code types} are those of the vindex's columns, in order. */
    public static KeyMapper of(ColumnVindex vindex, List<ColumnType> types) {
        if (!(vindex.vindex() instanceof FunctionalVindex functional)
                || types.size() != vindex.columns().size()) {
            throw new IllegalArgumentException(
                    "vindex '" + vindex.name() + "' must be functional, with a type for each column");
        }
        return new KeyMapper(vindex, functional.function(), types);
    }

    /** The destination of {@code a = ? AND b = ? ..} on the vindex's leading columns. */
    public Destination equalTo(List<Value> leadingColumns) {
        for (Value value : leadingColumns) {
            if (value instanceof Value.Null) {
                return Destination.NONE;
            }
        }
        List<Key> keys = leadingKeys(leadingColumns, KeyColumn::compared);
        if (keys.size() < function.minimumColumns()) {
            return Destination.ALL;
        }
        // A value without a keyspace id, such as full-width digits, can still equal a stored value, so scatter.
        Destination destination = function.map(keys);
        return destination instanceof Destination.None ? Destination.ALL : destination;
    }

    /** The destination of {@code column IS NULL} on the vindex's first column. */
    public Destination isNull() {
        KeyColumn first = columns.getFirst();
        if (function.minimumColumns() > 1 || first instanceof UnusableColumn) {
            return Destination.ALL;
        }
        return first.zeroIsNull() && !nullHasDefaultsId() ? Destination.ALL : function.map(List.of(Key.NULL));
    }

    /** Whether an IN list on the first column may be split, so that each shard gets only its own items. */
    public boolean splitsList(List<Value> items) {
        return columns.getFirst().comparesAlike(items);
    }

    /** Whether the vindex preserves order, so that {@link #between} can rule out shards. */
    public boolean ordered() {
        return function instanceof SingleColumnFunction single
                && single.ordered()
                && columns.getFirst().ordered();
    }

    /** The destination of {@code low <= column AND column <= high}. A null bound is unbounded. */
    public Destination between(@Nullable Value low, @Nullable Value high) {
        return range(low, high, bound(high, RoundingMode.CEILING));
    }

    /** As {@link #between}, for {@code column < high}. */
    public Destination below(@Nullable Value low, Value high) {
        Key last = columns.getFirst().below(high);
        return range(low, high, last == null ? null : idOf(List.of(last)));
    }

    private Destination range(@Nullable Value low, @Nullable Value high, @Nullable KeyspaceId last) {
        if (low instanceof Value.Null || high instanceof Value.Null) {
            return Destination.NONE;
        }
        if (!ordered() || (low != null && high != null && !splitsList(List.of(low, high)))) {
            return Destination.ALL;
        }
        KeyspaceId first = requireNonNullElse(bound(low, RoundingMode.FLOOR), KeyspaceId.FIRST);

        if (last != null) {
            return new Destination.Between(first, last);
        }
        return first.equals(KeyspaceId.FIRST) ? Destination.ALL : new Destination.Range(new KeyRange(first, null));
    }

    private @Nullable KeyspaceId bound(@Nullable Value value, RoundingMode direction) {
        Key key = value == null ? null : columns.getFirst().bound(value, direction);
        return key == null ? null : idOf(List.of(key));
    }

    /** Whether {@link #like} can rule out shards. */
    public boolean routesPrefixes() {
        return function instanceof SingleColumnFunction single
                && single.routesPrefixes()
                && columns.getFirst() instanceof StringColumn
                && keepsEqualValuesTogether();
    }

    /** The destination of {@code column LIKE pattern}, without an ESCAPE clause. */
    public Destination like(Value pattern) {
        if (pattern instanceof Value.Null) {
            return Destination.NONE;
        }
        byte[] prefix = routesPrefixes() ? ((StringColumn) columns.getFirst()).prefixOf(pattern) : null;
        return prefix == null
                ? Destination.ALL
                : new Destination.Range(((SingleColumnFunction) function).startingWith(prefix));
    }

    /** The fewest leading columns with which {@link #equalTo} can rule out shards. */
    public int minimumColumns() {
        return function.minimumColumns();
    }

    public int cost(int columnsGiven) {
        return function.cost(columnsGiven);
    }

    /**
     * The keyspace id of the row that an INSERT of these values stores, in any sql_mode in which it succeeds. Empty if
     * the proxy can't predict the stored values, or if the vindex has no id for them.
     */
    public Optional<KeyspaceId> placeLiteral(List<Value> values) {
        for (Value value : values) {
            // A NOT NULL column may store its implicit default in place of NULL.
            if (value instanceof Value.Null && !nullHasDefaultsId()) {
                return Optional.empty();
            }
        }
        return Optional.ofNullable(idOf(leadingKeys(values, KeyColumn::inserted)));
    }

    /**
     * The keyspace id of a row whose values were read back from MySQL, as text or NULL.
     *
     * @throws UnplaceableValueException if the vindex has no id for them
     */
    public KeyspaceId placeStored(List<Value> values) {
        KeyspaceId id = idOf(leadingKeys(
                values,
                (column, value) -> value instanceof Value.Text text ? column.stored(text) : column.inserted(value)));
        if (id == null) {
            String what = values.stream().anyMatch(Value.Null.class::isInstance) ? "NULL" : "the value";
            boolean unusable = columns.stream().anyMatch(UnusableColumn.class::isInstance);
            throw new UnplaceableValueException(
                    unusable
                            ? advice().orElseThrow()
                            : "could not map " + what + " of " + String.join(", ", vindex.columns())
                                    + " to a keyspace id with " + describeVindex());
        }
        return id;
    }

    /** Whether rows that are equal in the vindex's columns always share a keyspace id. */
    public boolean keepsEqualValuesTogether() {
        return columns.stream().allMatch(column -> column.problem().isEmpty());
    }

    /** Whether a join on this vindex's columns and the other's always matches rows with the same keyspace id. */
    public boolean colocatesWith(KeyMapper other) {
        return function.equals(other.function)
                && keepsEqualValuesTogether()
                && other.keepsEqualValuesTogether()
                && families().equals(other.families());
    }

    /** Why the vindex can't route by one of its columns, and what to use instead. */
    public Optional<String> advice() {
        for (int i = 0; i < columns.size(); i++) {
            Optional<String> problem = columns.get(i).advice();
            if (problem.isPresent()) {
                return Optional.of(describeVindex() + " cannot route by column "
                        + vindex.columns().get(i) + " " + types.get(i).definition() + ": " + problem.get() + ".");
            }
        }
        return Optional.empty();
    }

    /** The keys of the leading values, stopping at the first value that has no key. */
    private List<Key> leadingKeys(List<Value> values, BiFunction<KeyColumn, Value, @Nullable Key> keyOf) {
        List<Key> keys = new ArrayList<>(columns.size());
        for (int i = 0; i < values.size(); i++) {
            Key key = values.get(i) instanceof Value.Null ? Key.NULL : keyOf.apply(columns.get(i), values.get(i));
            if (key == null) {
                break;
            }
            keys.add(key);
        }
        return keys;
    }

    private @Nullable KeyspaceId idOf(List<Key> keys) {
        return keys.size() == columns.size() && function.map(keys) instanceof Destination.Id(KeyspaceId id) ? id : null;
    }

    private boolean nullHasDefaultsId() {
        Key zero = columns.size() == 1 ? columns.getFirst().implicitDefault() : null;
        return zero != null && function.map(List.of(zero)).equals(function.map(List.of(Key.NULL)));
    }

    private List<String> families() {
        return columns.stream().map(KeyColumn::family).toList();
    }

    private String describeVindex() {
        return "vindex '" + vindex.name() + "' (" + vindex.vindex().type() + ")";
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof KeyMapper mapper && vindex.equals(mapper.vindex) && types.equals(mapper.types);
    }

    @Override
    public int hashCode() {
        return vindex.name().hashCode();
    }
}
