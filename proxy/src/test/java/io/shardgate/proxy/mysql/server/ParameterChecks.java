package io.shardgate.proxy.mysql.server;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.PayloadReader;
import io.shardgate.proxy.support.memory.HeapShare;
import io.shardgate.proxy.support.memory.Reservation;
import java.util.List;
import java.util.stream.Stream;

/** What must hold for any parameters that a client sends. It is a fuzz target, here to reach the bindings. */
public final class ParameterChecks {
    /** Of an execute packet: the command, statement, flags and iteration count. */
    private static final int HEADER_BYTES = 10;

    /** Each is the number of parameters, and then an execute packet from its NULL bitmap on. */
    public static final List<byte[]> EXECUTES = Stream.of(
                    List.of(Parameter.of(-7), Parameter.ofUnsigned(-1), Parameter.of(FieldType.NULL, null)),
                    List.of(Parameter.of(FieldType.DOUBLE, new byte[8]), Parameter.of(FieldType.FLOAT, new byte[4])),
                    List.of(
                            text(FieldType.NEWDECIMAL, "-12.50"),
                            text(FieldType.BLOB, "a\\'"),
                            text(FieldType.STRING, "")),
                    List.of(
                            text(FieldType.DATETIME, "x\7\2\35\27;;\1\0\0\0"),
                            text(FieldType.TIME, "\1\2\0\0\0\3\4\5")))
            .map(parameters ->
                    Command.encode(parameters.size(), execute(parameters).rest()))
            .toList();

    private ParameterChecks() {}

    /** A shard is sent the very values that were read, and each can be routed by. */
    public static void parameters(byte[] input) {
        PayloadReader reader = new PayloadReader(input);
        ParameterBindings bindings =
                new ParameterBindings(reader.int1(), new Reservation(HeapShare.SESSIONS, "long data"));
        List<Parameter> read = bindings.read(reader);
        assertThat(read)
                .allSatisfy(
                        parameter -> assertThat(parameter.toValue("utf8mb4")).isNotNull());
        assertThat(Parameter.encodeExecute(1, bindings.read(execute(read))))
                .isEqualTo(Parameter.encodeExecute(1, read));
    }

    private static PayloadReader execute(List<Parameter> parameters) {
        return new PayloadReader(Parameter.encodeExecute(1, parameters)).skip(HEADER_BYTES);
    }

    private static Parameter text(int type, String value) {
        return Parameter.of(type, value.getBytes(US_ASCII));
    }
}
