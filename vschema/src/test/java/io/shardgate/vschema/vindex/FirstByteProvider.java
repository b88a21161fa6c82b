package io.shardgate.vschema.vindex;

import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.YamlMap;
import java.util.Arrays;

/** A custom vindex, registered in the test resources. */
public final class FirstByteProvider implements VindexProvider {
    private record FirstByte(Input input) implements SingleColumnFunction {
        @Override
        public KeyspaceId idOf(Key key) {
            return KeyspaceId.of(Arrays.copyOf(key.bytes(), 1));
        }
    }

    @Override
    public String type() {
        return "first_byte";
    }

    @Override
    public VindexFunction create(YamlMap params) {
        return new FirstByte(Input.BYTES);
    }
}
