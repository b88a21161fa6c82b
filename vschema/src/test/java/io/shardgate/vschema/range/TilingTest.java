package io.shardgate.vschema.range;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TilingTest {
    private static final String SHARDS = "c0- -40 4000-8001 8001-C0";

    private static List<KeyRange> ranges(String names) {
        return Stream.of(names.split(" ")).map(KeyRange::parse).toList();
    }

    @Property(seed = "1", tries = 200)
    void findsTheRangeThatContainsAnId(@ForAll @Size(max = 3) byte[] bytes) {
        List<KeyRange> sorted = ranges(SHARDS).stream()
                .sorted(Comparator.comparing(KeyRange::start))
                .toList();
        KeyspaceId id = KeyspaceId.of(bytes);
        assertThat(sorted.stream().filter(range -> range.contains(id)))
                .containsExactly(sorted.get(new Tiling(ranges(SHARDS)).indexOf(id)));
    }

    @Test
    void trailingZerosDoNotCount() {
        assertThat(KeyspaceId.parse("8000"))
                .isEqualTo(KeyspaceId.parse("80"))
                .hasSameHashCodeAs(KeyspaceId.parse("80"));
        assertThat(KeyRange.parse("-8000").contains(KeyspaceId.parse("80"))).isFalse();
        assertThat(KeyRange.parse("-8001").contains(KeyspaceId.parse("80"))).isTrue();
    }

    @Test
    void rangeExcludesItsEndAndBetweenIncludesIt() {
        Tiling tiling = new Tiling(ranges(SHARDS));
        assertThat(tiling.indexesOf(new Destination.Range(KeyRange.parse("40-c0"))))
                .hasToString("{1, 2}");
        assertThat(tiling.indexesOf(new Destination.Between(KeyspaceId.parse("40"), KeyspaceId.parse("c0"))))
                .hasToString("{1, 2, 3}");
        assertThat(tiling.indexesOf(new Destination.Between(KeyspaceId.parse("42"), KeyspaceId.parse("41"))))
                .hasToString("{}");
    }

    @ParameterizedTest
    @CsvSource({
        "-40 80-, none holds 40-80",
        "40-, none holds -40",
        "-40, none holds 40-",
        "-80 40-, -80 and 40- overlap",
        "0 80-, - and 80- overlap"
    })
    void namesGapsAndOverlaps(String names, String message) {
        assertThatThrownBy(() -> new Tiling(ranges(names))).hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"80", "-8", "80-40", "80-8000", "zz-", "--", ""})
    void refusesMalformedNames(String name) {
        assertThatThrownBy(() -> KeyRange.parse(name)).isInstanceOf(IllegalArgumentException.class);
    }
}
