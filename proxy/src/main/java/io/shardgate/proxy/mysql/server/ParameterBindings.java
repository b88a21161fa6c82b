package io.shardgate.proxy.mysql.server;

import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.NullBitmap;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.mysql.protocol.PayloadWriter;
import io.shardgate.proxy.support.memory.Reservation;
import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.error.SqlError;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A prepared statement's parameter types, kept between executions, and the long data for its next execution. */
final class ParameterBindings {
    private static final String EXECUTE = "mysqld_stmt_execute";

    /** Memory to reserve for each byte of long data: the buffer doubles as it grows, and execution copies it. */
    private static final long COPIES_OF_LONG_DATA = 3;

    private final int count;
    private final Reservation memory;
    private int @Nullable [] typeFields;
    private final Map<Integer, PayloadWriter> longData = new HashMap<>();
    private long longDataBytes;
    /** COM_STMT_SEND_LONG_DATA has no reply, so its error is reported by the next COM_STMT_EXECUTE. */
    private @Nullable SqlError longDataError;

    ParameterBindings(int count, Reservation memory) {
        this.count = count;
        this.memory = memory;
    }

    long longDataBytes() {
        return longDataBytes;
    }

    void appendLongData(int index, byte[] chunk, long bytesAllowed) {
        if (longDataError != null) {
            return;
        }
        if (index >= count) {
            longDataError = ErrorCode.WRONG_ARGUMENTS.error("mysqld_stmt_send_long_data");
        } else if (chunk.length > bytesAllowed) {
            longDataError = ErrorCode.LONG_DATA_TOO_LARGE.error();
        } else {
            keep(index, chunk);
        }
    }

    private void keep(int index, byte[] chunk) {
        try {
            memory.add(COPIES_OF_LONG_DATA * chunk.length);
            longData.computeIfAbsent(index, unused -> new PayloadWriter(chunk.length))
                    .bytes(chunk);
            longDataBytes += chunk.length;
        } catch (SqlError noMemory) {
            longDataError = noMemory;
        }
    }

    void clearLongData() {
        if (longDataBytes > 0) {
            memory.add(-COPIES_OF_LONG_DATA * longDataBytes);
        }
        longData.clear();
        longDataBytes = 0;
        longDataError = null;
    }

    /** Reads the parameters of an execute packet, from its NULL bitmap on. */
    List<Parameter> read(PayloadReader reader) {
        if (longDataError != null) {
            throw longDataError;
        }
        if (count == 0) {
            return List.of();
        }
        byte[] nulls = NullBitmap.read(reader, count);
        int[] types = reader.int1() != 0 ? readTypes(reader) : typeFields;
        if (types == null) {
            // Connector/J sends no types until some parameter has a value.
            if (!IntStream.range(0, count).allMatch(index -> NullBitmap.isSet(nulls, index))) {
                throw ErrorCode.WRONG_ARGUMENTS.error(EXECUTE);
            }
            return Collections.nCopies(count, Parameter.of(FieldType.NULL, null));
        }
        typeFields = types;
        Parameter[] parameters = new Parameter[count];
        for (int i = 0; i < count; i++) {
            int type = types[i] & 0xFF;
            PayloadWriter sentAhead = longData.get(i);
            if (sentAhead == null) {
                boolean isNull = NullBitmap.isSet(nulls, i) || type == FieldType.NULL;
                parameters[i] = Parameter.of(types[i], isNull ? null : FieldType.readValue(type, reader));
            } else if (FieldType.isStringOrBlob(type)) {
                parameters[i] = Parameter.of(types[i], sentAhead.toBytes());
            } else {
                throw ErrorCode.WRONG_ARGUMENTS.error(EXECUTE);
            }
        }
        return List.of(parameters);
    }

    private int[] readTypes(PayloadReader reader) {
        int[] types = new int[count];
        for (int i = 0; i < count; i++) {
            types[i] = reader.int2();
        }
        return types;
    }
}
