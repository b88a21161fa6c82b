package io.shardgate.vschema;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A named mapping from column values to keyspace ids, as the vschema declares it. */
public sealed interface Vindex permits FunctionalVindex, LookupVindex {
    String name();

    String type();

    /** The parameters as written, ordered by name. */
    Map<String, String> params();

    /** The table whose writes maintain a lookup vindex. */
    @Nullable
    String owner();

    /** Whether a value has at most one keyspace id. */
    boolean unique();

    /** Among vindexes that could route a statement, the lower cost is preferred. */
    int cost();
}
