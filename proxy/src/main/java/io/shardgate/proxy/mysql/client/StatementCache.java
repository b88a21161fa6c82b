package io.shardgate.proxy.mysql.client;

import io.shardgate.proxy.mysql.net.PacketChannel;
import io.shardgate.proxy.mysql.protocol.ColumnDefinition;
import io.shardgate.proxy.mysql.protocol.Command;
import io.shardgate.proxy.mysql.protocol.FieldType;
import io.shardgate.proxy.mysql.protocol.Parameter;
import io.shardgate.proxy.mysql.protocol.PayloadWriter;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The statements prepared on one connection. The least recently used is closed to make room. */
final class StatementCache {
    /** Caps the cache's memory for each connection, because idle connections keep their statements. */
    private static final int MAX_BYTES = 128 << 10;

    private static final int LONGEST_KEY_BYTES = 4 << 10;

    private final PacketChannel channel;
    private final int capacity;
    private final Map<Sql, Statement> statements = new LinkedHashMap<>(16, 0.75f, true);

    private @Nullable Object context;

    StatementCache(PacketChannel channel, int capacity) {
        this.channel = channel;
        this.capacity = capacity;
    }

    void setContext(Object context) {
        this.context = context;
    }

    @Nullable
    Statement find(byte[] sql, List<Parameter> parameters) {
        Statement statement = statements.get(Sql.of(sql, context));
        return statement != null && statement.suits(parameters) ? statement : null;
    }

    /** A recreated table makes MySQL reprepare the statement and take parameter types from the values. */
    void expectNewTables(byte[] sql, List<Parameter> parameters) {
        Statement statement = find(sql, parameters);
        if (statement != null) {
            statement.retyped = !statement.expectsTypesOf(parameters);
        }
    }

    void add(byte[] sql, int id, List<ColumnDefinition> parameters) {
        Statement replaced = statements.put(Sql.of(sql.clone(), context), new Statement(id, parameters));
        if (replaced != null) {
            close(replaced);
        }
        long bytes =
                statements.entrySet().stream().mapToLong(StatementCache::bytes).sum();
        Iterator<Map.Entry<Sql, Statement>> oldestFirst = statements.entrySet().iterator();
        while (statements.size() > capacity || (statements.size() > 1 && bytes > MAX_BYTES)) {
            Map.Entry<Sql, Statement> oldest = oldestFirst.next();
            bytes -= bytes(oldest);
            close(oldest.getValue());
            oldestFirst.remove();
        }
    }

    private static long bytes(Map.Entry<Sql, Statement> entry) {
        return entry.getKey().bytes().length + (long) Integer.BYTES * entry.getValue().boundTypes.length;
    }

    void clear() {
        statements.values().forEach(this::close);
        statements.clear();
    }

    /** The server doesn't answer this, so it just goes out with the next command. */
    private void close(Statement statement) {
        channel.writeCommand(new PayloadWriter(5)
                .int1(Command.STATEMENT_CLOSE)
                .int4(statement.id)
                .toBytes());
    }

    static final class Statement {
        private static final int UNBOUND = -1;

        private final int id;
        private final int[] boundTypes;

        // The parameters for which MySQL expects an integer, and those for which it expects an unsigned value.
        private final BitSet integers = new BitSet();
        private final BitSet unsigned = new BitSet();

        /** Set once MySQL has changed a parameter's type for good, as when an integer parameter is given '1.5'. */
        private boolean retyped;

        private Statement(int id, List<ColumnDefinition> parameters) {
            this.id = id;
            this.boundTypes = new int[parameters.size()];
            for (int i = 0; i < boundTypes.length; i++) {
                integers.set(i, FieldType.isInteger(parameters.get(i).type()));
                unsigned.set(i, parameters.get(i).isUnsigned());
            }
            Arrays.fill(boundTypes, UNBOUND);
        }

        /**
         * MySQL remembers parameter types: after a DECIMAL, an integer is answered as a DECIMAL too. One client's
         * types must not shape another's result, so other types get a fresh statement.
         */
        boolean suits(List<Parameter> parameters) {
            if (retyped || parameters.size() != boundTypes.length) {
                return false;
            }
            for (int i = 0; i < boundTypes.length; i++) {
                Parameter parameter = parameters.get(i);
                if (parameter.value() != null && boundTypes[i] != UNBOUND && boundTypes[i] != parameter.typeField()) {
                    return false;
                }
            }
            return true;
        }

        private boolean expectsTypesOf(List<Parameter> parameters) {
            return IntStream.range(0, parameters.size())
                    .allMatch(i -> integers.get(i)
                            && parameters.get(i).value() != null
                            && FieldType.isInteger(parameters.get(i).type())
                            && parameters.get(i).unsigned() == unsigned.get(i));
        }

        byte[] bind(List<Parameter> parameters) {
            for (int i = 0; i < boundTypes.length; i++) {
                if (parameters.get(i).value() != null) {
                    boundTypes[i] = parameters.get(i).typeField();
                    retyped |= integers.get(i) && parameters.get(i).exceedsInteger(unsigned.get(i));
                }
            }
            return Parameter.encodeExecute(id, parameters);
        }
    }

    private record Sql(byte[] bytes, @Nullable Object context) {
        /** A long statement is keyed by its SHA-256 digest, to bound memory. */
        static Sql of(byte[] text, @Nullable Object context) {
            try {
                return new Sql(
                        text.length <= LONGEST_KEY_BYTES
                                ? text
                                : MessageDigest.getInstance("SHA-256").digest(text),
                        context);
            } catch (NoSuchAlgorithmException everyJdkHasIt) {
                throw new IllegalStateException(everyJdkHasIt);
            }
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Sql sql && Arrays.equals(bytes, sql.bytes) && Objects.equals(context, sql.context);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(bytes);
        }
    }
}
