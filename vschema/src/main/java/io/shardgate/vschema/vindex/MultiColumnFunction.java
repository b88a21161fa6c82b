package io.shardgate.vschema.vindex;

import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.range.KeyRange;
import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.YamlMap;
import io.shardgate.vschema.yaml.YamlNode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** {@code multicol}: the leading bytes of each column's id, one after another. */
record MultiColumnFunction(List<SingleColumnFunction> parts, List<Integer> widths) implements VindexFunction {
    private static final int TOTAL_BYTES = 8;

    static MultiColumnFunction create(YamlMap params, VindexTypes types) {
        int count = params.required("column_count").integer(1, TOTAL_BYTES);
        List<SingleColumnFunction> parts = perColumn(params, "column_vindex", count).stream()
                .map(type -> type.map(name -> types.createPart(name, params, "multicol"))
                        .orElse(PlainFunction.HASH))
                .toList();
        return new MultiColumnFunction(parts, widths(params, count));
    }

    private static List<Integer> widths(YamlMap params, int count) {
        List<Integer> widths = new ArrayList<>();
        perColumn(params, "column_bytes", count)
                .forEach(width -> widths.add(
                        width.map(bytes -> bytes.integer(1, TOTAL_BYTES)).orElse(0)));
        int bytesLeft =
                TOTAL_BYTES - widths.stream().mapToInt(Integer::intValue).sum();
        int unset = Collections.frequency(widths, 0);
        if (bytesLeft < unset) {
            throw params.required("column_bytes").error("the columns need more than 8 bytes", "Lower 'column_bytes'.");
        }
        for (; unset > 0; unset--) {
            int width = Math.ceilDiv(bytesLeft, unset);
            widths.set(widths.indexOf(0), width);
            bytesLeft -= width;
        }
        return List.copyOf(widths);
    }

    private static List<Optional<YamlNode>> perColumn(YamlMap params, String key, int count) {
        List<YamlNode> items = params.optional(key).map(YamlNode::items).orElse(List.of());
        if (items.size() > count) {
            throw params.required(key)
                    .error("'" + key + "' has more items than there are columns", "Raise 'column_count'.");
        }
        return IntStream.range(0, count)
                .mapToObj(i -> items.stream()
                        .skip(i)
                        .findFirst()
                        .filter(item -> !item.text().isEmpty()))
                .toList();
    }

    @Override
    public List<Input> inputs() {
        return parts.stream().map(SingleColumnFunction::input).toList();
    }

    @Override
    public Destination map(List<Key> leadingKeys) {
        byte[] joined = new byte[TOTAL_BYTES];
        int start = 0;
        int end = 0;
        for (int i = 0; i < leadingKeys.size(); i++) {
            KeyspaceId part = parts.get(i).idOf(leadingKeys.get(i));
            if (part == null) {
                return Destination.NONE;
            }
            byte[] bytes = part.bytes();
            end = start + Math.min(bytes.length, widths.get(i));
            System.arraycopy(bytes, 0, joined, start, end - start);
            start += widths.get(i);
        }
        byte[] id = Arrays.copyOf(joined, end);
        return leadingKeys.size() == parts.size()
                ? new Destination.Id(KeyspaceId.of(id))
                : new Destination.Range(KeyRange.ofPrefix(id));
    }

    @Override
    public int cost(int columnsGiven) {
        return parts.stream().mapToInt(part -> part.cost(1)).sum() + parts.size() - columnsGiven;
    }

    @Override
    public int minimumColumns() {
        return 1;
    }
}
