package io.shardgate.vschema.vindex;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.ConfigException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VindexFunctionTest {
    private static String map(VindexFunction function, String values) {
        return Functions.describe(function.map(Stream.of(values.split(","))
                .<Key>map(value -> new Key.Bytes(value.getBytes(UTF_8)))
                .toList()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
      hash                                              | 1          | 166b40b44aba4bd6
      hash                                              | ' 001 '    | 166b40b44aba4bd6
      hash                                              | -1         | none
      hash                                              | 1.0        | none
      numeric                                           | 18446744073709551616 | none
      numeric                                           | 258        | 0000000000000102
      reverse_bits                                      | 1          | 8000000000000000
      xxhash                                            | 1          | d46405367612b4b7
      binary                                            | ab         | 6162
      binary_md5                                        | abc        | 900150983cd24fb0d6963f7d28e17f72
      unicode_loose_md5                                 | 'tést '    | 0b5edbb401fd7524393690491d64f1f5
      null                                              | x          | 00
      numeric_static_map {json: '{"9": 1}'}             | 9          | 0000000000000001
      numeric_static_map {json: '{}', fallback_type: hash} | 1       | 166b40b44aba4bd6
      region_experimental {region_bytes: 2}             | 7,1        | 0007166b40b44aba4bd6
      region_experimental {region_bytes: 1}             | 255        | ff-
      multicol {column_count: 2}                        | 1          | 166b40b4-166b40b5
      multicol {column_count: 2, column_vindex: binary, column_bytes: 3} | a,1 | 610000166b40b44a
      cfc {hash: md5, offsets: '[3]'}                   | abcabc     | 900150900150
      cfc {hash: md5, offsets: [3]}                     | ab         | none
      range {boundaries: [10, 20, 30]}                  | 9.9        | 0000000000000000
      range {boundaries: [10, 20, 30]}                  | 20         | 8000000000000000
      range {boundaries: 2021-01-01, keyspace_ids: [00, c0]} | 2021-01-01 00:00:00 | c0
      first_byte                                        | ab         | 61
      """)
    void mapsKeys(String declaration, String values, String expected) {
        assertThat(map(Functions.of(declaration), values)).isEqualTo(expected);
    }

    @Test
    void hashTakesNegativeIntegersAsTwosComplement() {
        assertThat(PlainFunction.HASH.idOf(new Key.Whole(-1, true))).isEqualTo(KeyspaceId.parse("355550b2150e2451"));
        assertThat(PlainFunction.NUMERIC.idOf(new Key.Whole(-1, true))).isNull();
    }

    @Test
    void regionJsonReadsItsMap(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("regions.json"), "{\"US\": 1, \"DE\": 128}");
        VindexFunction function = Functions.of("region_json {region_bytes: 1, region_map: '" + file + "'}");
        assertThat(map(function, "1,DE")).isEqualTo("80166b40b44aba4bd6");
        assertThat(map(function, "1,FR")).isEqualTo("none");
    }

    @Property(seed = "1", tries = 200)
    void prefixRangeHoldsEveryLongerKey(@ForAll byte[] prefix, @ForAll byte[] rest) {
        PiecewiseFunction function = new PiecewiseFunction(PlainFunction.XXHASH, List.of(1, 3));
        byte[] whole = ByteBuffer.allocate(prefix.length + rest.length + 3)
                .put(prefix)
                .put(rest)
                .array();
        assertThat(function.startingWith(prefix).contains(requireNonNull(function.idOf(new Key.Bytes(whole)))))
                .isTrue();
    }

    @Test
    void looseKeyFollowsContractions() {
        assertThat(LooseKey.of("и\u0306")).isEqualTo(LooseKey.of("й")).isNotEqualTo(LooseKey.of("и"));
        assertThat(LooseKey.of("и\u0323\u0306")).isEqualTo(LooseKey.of("й"));
        assertThat(LooseKey.of("\u0FB2\u0F71")).hasSize(4);
        assertThat(LooseKey.of("한")).isEqualTo(LooseKey.of("\u1112\u1161\u11AB"));
        assertThat(LooseKey.of("中")).asHexString().isEqualTo("814E2D");
        assertThat(LooseKey.ofUtf8(new byte[] {(byte) 0xff})).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
      range {boundaries: [2, 1]}                         | not above
      range {boundaries: [1, 2021-01-01]}                | not a number
      range {boundaries: [2021-02-30]}                   | not a date
      range {boundaries: [1], keyspace_ids: [00]}        | 1 keyspace ids for 2 intervals
      multicol {column_count: 2, column_bytes: 8}        | more than 8 bytes
      multicol {column_count: 1, column_vindex: multicol} | cannot be a part
      numeric_static_map                                 | exactly one
      """)
    void refusesBadParameters(String declaration, String message) {
        assertThatThrownBy(() -> Functions.of(declaration))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining(message);
    }
}
