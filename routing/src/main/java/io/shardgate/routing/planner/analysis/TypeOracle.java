package io.shardgate.routing.planner.analysis;

import io.shardgate.routing.plan.ValueKind;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.vschema.Keyspace;
import java.util.List;
import java.util.Optional;

/** Asks MySQL for the types of a query's columns, without running it. The planner infers no types itself. */
@FunctionalInterface
public interface TypeOracle {
    /** Empty when MySQL rejects the query. */
    Optional<List<ValueKind>> describe(Keyspace keyspace, SqlTemplate query);
}
