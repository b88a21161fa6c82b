package io.shardgate.vschema.key;

import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyspaceId;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Maps values to keyspace ids for one functional vindex on columns of known types. */
public final class KeyMapper {
  public static KeyMapper of(ColumnVindex vindex, List<ColumnType> types) { return new KeyMapper(); }
  public Destination equalTo(List<Value> leadingColumns) { return Destination.ALL; }
  public Destination isNull() { return Destination.ALL; }
  public boolean splitsList(List<Value> items) { return false; }
  public Destination between(@Nullable Value low, @Nullable Value high) { return Destination.ALL; }
  public boolean ordered() { return false; }
  public Destination like(Value pattern) { return Destination.ALL; }
  public boolean routesPrefixes() { return false; }
  public int minimumColumns() { return 1; }
  public int cost(int columnsGiven) { return 1; }
  public Optional<KeyspaceId> placeLiteral(List<Value> values) { return Optional.empty(); }
  /** Throws {@link UnplaceableValueException} when the vindex has no id for the values. */
  public KeyspaceId placeStored(List<Value> values) { throw new UnsupportedOperationException(); }
  public boolean keepsEqualValuesTogether() { return false; }
  public boolean colocatesWith(KeyMapper other) { return false; }
  public Optional<String> advice() { return Optional.empty(); }
}
