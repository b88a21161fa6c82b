package io.shardgate.integration.bed;

import java.util.Arrays;
import java.util.List;

/** A statement, how to send it, and whether the order of its rows counts. */
public record Sql(String text, String referenceText, boolean prepared, List<Object> parameters, boolean inOrder) {
    /** Sent as a text query. */
    public static Sql text(String text) {
        return new Sql(text, text, false, List.of(), false);
    }

    /** Prepared on the server, and executed with the binary protocol. Parameters may be null. */
    public static Sql prepared(String text, Object... parameters) {
        return new Sql(text, text, true, Arrays.asList(parameters), false);
    }

    public Sql ordered() {
        return new Sql(text, referenceText, prepared, parameters, true);
    }

    /** For syntax that only Shardgate knows: the equivalent that plain MySQL runs instead. */
    public Sql onReference(String equivalent) {
        return new Sql(text, equivalent, prepared, parameters, inOrder);
    }

    @Override
    public String toString() {
        return prepared ? text + "\n  prepared, with " + Arrays.deepToString(parameters.toArray()) : text;
    }
}
