package io.shardgate.routing.sql.parser;

import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Dml;
import io.shardgate.routing.sql.syntax.Query;
import java.util.List;

/** Parses statements that read or write rows. The tree covers all of the tokens, or the result is a syntax error. */
public final class DmlParser {
    private DmlParser() {}

    /** SELECT in any of its forms, INSERT, REPLACE, UPDATE, DELETE or DO. */
    public static Dml parse(Tokens tokens) {
        return parse(tokens, 0);
    }

    /** The statement that runs from a token to the end, as after EXPLAIN. */
    public static Dml parse(Tokens tokens, int from) {
        ParseContext reading = new ParseContext(tokens, from, tokens.count());
        Dml statement = statement(reading);
        reading.cursor.expectEnd();
        return statement;
    }

    /** The query that fills the tokens from {@code from} up to but excluding {@code to}, as in CREATE VIEW. */
    public static Query parseQuery(Tokens tokens, int from, int to) {
        ParseContext reading = new ParseContext(tokens, from, to);
        Query query = reading.queries.queryWithoutInto();
        reading.cursor.expectEnd();
        return query;
    }

    private static Dml statement(ParseContext reading) {
        int from = reading.cursor.position();
        WriteParser writes = new WriteParser(reading, reading.cursor);
        if (reading.acceptHinted("INSERT") || reading.acceptHinted("REPLACE")) {
            return writes.insert(reading.tokens.is(from, "REPLACE"));
        }
        if (reading.cursor.accept("DO")) {
            return new Dml.Evaluate(reading.list(reading.blocks::expressionIgnoringAlias));
        }
        List<Query.CommonTable> with = reading.queries.with();
        if (reading.acceptHinted("UPDATE")) {
            return writes.update(with);
        }
        if (reading.acceptHinted("DELETE")) {
            return writes.delete(with);
        }
        Query query = reading.queries.query(from, with);
        return new Dml.Read(query, reading.clauses.into());
    }
}
