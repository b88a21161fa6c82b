package io.shardgate.routing.planner.statement;

import io.shardgate.routing.planner.ddl.Ddl;
import io.shardgate.routing.sql.syntax.QualifiedName;
import org.jspecify.annotations.Nullable;

/** What kind of statement a client sent. Only {@link Data} goes through the planner. */
public sealed interface Statement
        permits Statement.Data,
                Statement.Empty,
                Statement.Use,
                Statement.Vexplain,
                TransactionStatement,
                Load,
                SetVariables,
                Statement.Explain,
                SessionStatement,
                ObjectStatement,
                Show,
                Statement.Definition,
                Statement.NextValues {
    /** Whether the statement is harmless to run again on another shard, provided that it has used no table. */
    default boolean isRepeatable() {
        return this instanceof SetVariables || this instanceof Show;
    }

    /** SELECT, INSERT, REPLACE, UPDATE, DELETE or DO. */
    record Data(boolean isRepeatable) implements Statement {}

    /** Nothing but comments. */
    record Empty() implements Statement {}

    record Definition(Ddl ddl) implements Statement {}

    /** SELECT NEXT VALUE, or NEXT n VALUES with {@code count} as the token of n. */
    record NextValues(@Nullable Integer count, QualifiedName table) implements Statement {}

    record Use(String target) implements Statement {}

    /** {@code from} is the first token of the statement to explain. */
    record Explain(boolean analyze, int from) implements Statement {}

    /** {@code from} is the first token of the statement to explain. */
    record Vexplain(Mode mode, boolean mayWrite, int from) implements Statement {
        public enum Mode {
            PLAN,
            QUERIES,
            ANALYZE
        }
    }
}
