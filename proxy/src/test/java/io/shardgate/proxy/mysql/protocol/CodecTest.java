package io.shardgate.proxy.mysql.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.vschema.key.Value;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class CodecTest {
    private static final int[] TYPES = {
        FieldType.TINY, FieldType.LONG, FieldType.DOUBLE, FieldType.NEWDECIMAL, FieldType.BLOB
    };

    @Property(tries = 200, seed = "1")
    void okPacketsRoundTrip(
            @ForAll long rows, @ForAll long id, @ForAll @IntRange(max = 0xFFFF) int status, @ForAll byte[] info) {
        OkPacket ok = new OkPacket(rows, id, status, 3, new String(info, ISO_8859_1));
        assertThat(OkPacket.decode(ok.encode())).isEqualTo(ok);
    }

    @Property(tries = 50, seed = "1")
    void definitionsAndErrorsRoundTrip(@ForAll byte[] text) {
        ColumnDefinition column = ColumnDefinition.computed(
                        text, ColumnDefinition.BINARY_COLLATION, 0xFFFFFFFFL, FieldType.BLOB, 0)
                .withSchema(new byte[300]);
        assertThat(ColumnDefinition.decode(column.encode()))
                .usingRecursiveComparison()
                .isEqualTo(column);
        ErrPacket error = new ErrPacket(1062, "23000", text);
        assertThat(ErrPacket.decode(error.encode())).usingRecursiveComparison().isEqualTo(error);
    }

    @Property(tries = 200, seed = "1")
    void rowsRoundTripAndLoseTrailingColumns(@ForAll long seed, @ForAll boolean binary) {
        Random random = new Random(seed);
        List<ColumnDefinition> columns = new ArrayList<>();
        byte[][] cells = new byte[1 + random.nextInt(20)][];
        for (int i = 0; i < cells.length; i++) {
            int type = TYPES[random.nextInt(TYPES.length)];
            columns.add(column(type));
            if (random.nextInt(3) > 0) {
                cells[i] = new byte[FieldType.width(type) > 0 ? FieldType.width(type) : random.nextInt(400)];
                random.nextBytes(cells[i]);
            }
        }
        byte[] row = Row.of(cells, columns, binary);
        assertThat(Row.cells(row, columns, binary)).isDeepEqualTo(cells);
        int kept = 1 + random.nextInt(cells.length);
        assertThat(Row.keepFirst(kept, row, columns, binary))
                .isEqualTo(Row.of(Arrays.copyOf(cells, kept), columns, binary));
    }

    @Test
    void textCellsBecomeBinaryOnes() {
        byte[][] cells = {"-2".getBytes(UTF_8), null, "1.5".getBytes(UTF_8)};
        List<ColumnDefinition> columns =
                List.of(column(FieldType.SHORT), column(FieldType.LONG), column(FieldType.NEWDECIMAL));
        assertThat(Row.fromText(cells, columns, true)).containsExactly(0, 0b1000, -2, -1, 3, '1', '.', '5');
    }

    @Test
    void parametersBecomeValues() {
        assertThat(value(FieldType.TINY, "ff")).isEqualTo(new Value.Exact(new BigDecimal(-1)));
        assertThat(value(FieldType.LONGLONG | 0x8000, "ff".repeat(8)))
                .isEqualTo(new Value.Exact(new BigDecimal("18446744073709551615")));
        assertThat(value(FieldType.FLOAT, "0000c03f")).isEqualTo(new Value.Approximate(1.5));
        assertThat(value(FieldType.DATE, "e4070102")).isEqualTo(new Value.Temporal("2020-01-02"));
        assertThat(value(FieldType.DATETIME, "e407010203040506000000"))
                .isEqualTo(new Value.Temporal("2020-01-02 03:04:05.000006"));
        assertThat(value(FieldType.TIME, "0102000000010203")).isEqualTo(new Value.Temporal("-49:02:03"));
        assertThat(value(FieldType.BLOB, "61")).isEqualTo(new Value.Text(new byte[] {'a'}, "binary"));
        assertThat(value(FieldType.STRING, "61")).isEqualTo(new Value.Text(new byte[] {'a'}, "latin1"));
        assertThat(value(FieldType.NEWDECIMAL, "3178")).isEqualTo(new Value.Opaque());
        assertThat(Parameter.of(Long.MIN_VALUE).toValue("latin1"))
                .isEqualTo(new Value.Exact(new BigDecimal(Long.MIN_VALUE)));
    }

    @Test
    void theParserFollowsSeveralResults() {
        byte[] hugeRow = new byte[0xFFFFFF];
        hugeRow[0] = (byte) 0xFE;
        OkPacket more = OkPacket.of(ServerStatus.MORE_RESULTS);
        List<byte[]> reply = List.of(
                more.encode(),
                new byte[] {1},
                column(FieldType.BLOB).encode(),
                new byte[] {0},
                hugeRow,
                more.encodeAsEnd(true),
                new ErrPacket(1, "HY000", new byte[0]).encode());
        ReplyParser parser = new ReplyParser();
        parser.expectReply();
        List<String> events = new ArrayList<>();
        reply.forEach(packet -> events.add(parser.accept(packet) + (parser.isDone() ? "." : "")));
        assertThat(events).containsExactly("OK", "METADATA", "COLUMNS", "ROW", "ROW", "END", "ERROR.");
    }

    @Test
    void aLengthPastTheEndIsMalformed() {
        byte[] payload = new PayloadWriter().lengthEncoded(-1).toBytes();
        assertThatThrownBy(() -> new PayloadReader(payload).lengthEncodedBytes())
                .hasMessage("Malformed communication packet.");
    }

    @Test
    void aSpoolKeepsOrderPastItsMemoryAndRefusesPastItsLimit() {
        try (RowSpool spool = new RowSpool(2_000_000)) {
            for (int i = 0; i < 1500; i++) {
                spool.add(new byte[i]);
            }
            assertThatThrownBy(() -> spool.add(new byte[1_000_000])).hasMessageContaining("2000000 bytes");
            for (int i = 0; i < 1500; i++) {
                assertThat(spool.next()).hasSize(i);
            }
            assertThat(spool.next()).isNull();
        }
    }

    private static Value value(int typeField, String hex) {
        return Parameter.of(typeField, HexFormat.of().parseHex(hex)).toValue("latin1");
    }

    private static ColumnDefinition column(int type) {
        return ColumnDefinition.computed(new byte[] {'c'}, ColumnDefinition.BINARY_COLLATION, 0xFFFFFFFFL, type, 0);
    }
}
