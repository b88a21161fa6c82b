package io.shardgate.routing.planner.statement;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Span;

/** Reads what follows EXPLAIN, DESCRIBE or DESC. */
final class ExplainReader {
    private ExplainReader() {}

    static Statement read(TokenCursor cursor) {
        if (cursor.atName() && !cursor.at("FORMAT", "=")) {
            QualifiedName table = cursor.qualifiedName();
            Span column = cursor.rest();
            if (!cursor.atEnd()) {
                cursor.nameOrString();
            }
            cursor.expectEnd();
            return new Show.OfObject(Span.token(0), table, true, column);
        }
        boolean analyze = cursor.accept("ANALYZE");
        if (cursor.accept("FORMAT", "=")) {
            cursor.nameOrString();
        }
        if (cursor.at("FOR") || cursor.at("INTO")) {
            throw ErrorCode.UNSUPPORTED.error("EXPLAIN " + cursor.tokens().word(cursor.position()));
        }
        if (!StatementReader.startsData(cursor.tokens(), cursor.position())) {
            throw cursor.error("expected a statement");
        }
        return new Statement.Explain(analyze, cursor.position());
    }
}
