package io.shardgate.routing.planner.statement;

import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about a keyspace's objects other than DDL on stored tables and views: routines, CALL, and so on. */
public sealed interface ObjectStatement extends Statement {
    /** CREATE or DROP, followed by TEMPORARY. */
    record Temporary() implements ObjectStatement {}

    /**
     * CREATE, ALTER or DROP of a procedure, function or trigger.
     *
     * @param kindToken the index of the word PROCEDURE, FUNCTION or TRIGGER; any DEFINER clause comes before it
     */
    record Program(int kindToken, QualifiedName name) implements ObjectStatement {}

    record Call(QualifiedName procedure) implements ObjectStatement {}

    record CreateDatabase(String name, boolean ifNotExists) implements ObjectStatement {}

    /** {@code options} hold nothing but a character set and a collation. */
    record AlterDatabase(@Nullable String name, Span options) implements ObjectStatement {}

    enum Upkeep {
        ANALYZE,
        CHECK,
        CHECKSUM,
        OPTIMIZE,
        REPAIR
    }

    /** {@code head} and {@code options} are the text before and after the tables. */
    record Maintenance(Upkeep upkeep, Span head, List<QualifiedName> tables, Span options) implements ObjectStatement {}
}
