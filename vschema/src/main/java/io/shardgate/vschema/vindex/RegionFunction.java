package io.shardgate.vschema.vindex;

import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.YamlMap;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;

/** {@code region_experimental}, over (region, id): the region's low bytes, then the id's hash. */
record RegionFunction(int regionBytes) implements VindexFunction {
    static RegionFunction create(YamlMap params) {
        return new RegionFunction(params.required("region_bytes").integer(1, 2));
    }

    @Override
    public List<Input> inputs() {
        return List.of(Input.INTEGER, Input.INTEGER);
    }

    @Override
    public Destination map(List<Key> leadingKeys) {
        OptionalLong region = leadingKeys.getFirst().unsigned();
        if (region.isEmpty()) {
            return Destination.NONE;
        }
        byte[] prefix =
                Arrays.copyOfRange(KeyspaceId.of(region.getAsLong()).bytes(), Long.BYTES - regionBytes, Long.BYTES);
        if (leadingKeys.size() == 1) {
            return new Destination.Range(KeyRange.ofPrefix(prefix));
        }
        OptionalLong id = leadingKeys.get(1).unsigned();
        if (id.isEmpty()) {
            return Destination.NONE;
        }
        ByteBuffer bytes =
                ByteBuffer.allocate(regionBytes + Long.BYTES).put(prefix).putLong(Hashes.des(id.getAsLong()));
        return new Destination.Id(KeyspaceId.of(bytes.array()));
    }

    @Override
    public int minimumColumns() {
        return 1;
    }
}
