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
        ParseContext context = new ParseContext(tokens, from, tokens.count());
        Dml statement = statement(context);
        context.cursor.expectEnd();
        return statement;
    }

    /** Parses the query in a range of tokens, as in CREATE VIEW. */
    public static Query parseQuery(Tokens tokens, int from, int to) {
        ParseContext context = new ParseContext(tokens, from, to);
        Query query = context.queries.queryWithoutInto();
        context.cursor.expectEnd();
        return query;
    }

    private static Dml statement(ParseContext context) {
        int from = context.cursor.position();
        WriteParser writes = new WriteParser(context, context.cursor);
        if (context.acceptHinted("INSERT") || context.acceptHinted("REPLACE")) {
            return writes.insert(context.tokens.is(from, "REPLACE"));
        }
        if (context.cursor.accept("DO")) {
            return new Dml.Evaluate(context.cursor.list(context.blocks::expressionIgnoringAlias));
        }
        List<Query.CommonTable> with = context.queries.with();
        if (context.acceptHinted("UPDATE")) {
            return writes.update(with);
        }
        if (context.acceptHinted("DELETE")) {
            return writes.delete(with);
        }
        Query query = context.queries.query(from, with);
        return new Dml.Read(query, context.clauses.into());
    }
}
