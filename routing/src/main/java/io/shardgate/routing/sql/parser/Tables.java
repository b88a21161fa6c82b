package io.shardgate.routing.sql.parser;

import io.shardgate.routing.error.ErrorCode;
import io.shardgate.routing.sql.lexer.Constants;
import io.shardgate.routing.sql.lexer.TokenCursor;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.syntax.Expr;
import io.shardgate.routing.sql.syntax.QualifiedName;
import io.shardgate.routing.sql.syntax.Query;
import io.shardgate.routing.sql.syntax.Source;
import io.shardgate.routing.sql.syntax.Span;
import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses table references, and adds the joins between them to a {@link Skeleton} for JSqlParser. */
record Tables(ParseContext context, TokenCursor cursor) {

    /** The table references of UPDATE or DELETE, or of a pair of parentheses. */
    Source references() {
        Skeleton skeleton = new Skeleton(cursor);
        spell(skeleton.add(Skeleton.Word.SELECT).placeholder("*").add(Skeleton.Word.FROM));
        return new JoinTree(skeleton, skeleton.parseSelect()).source();
    }

    void spell(Skeleton skeleton) {
        int count = 0;
        do {
            // This check bounds the tree's depth. The binder checks again, counting tables in parentheses too.
            if (++count > Source.MOST_TABLES) {
                throw ErrorCode.TOO_MANY_TABLES.error(Source.MOST_TABLES);
            }
            int from = cursor.position();
            context.descend();
            Source source = factor();
            context.ascend();
            skeleton.placeholder(new JoinTree.Factor(cursor.since(from), source));
            spellConditions(skeleton);
        } while (spellJoin(skeleton));
    }

    private boolean spellJoin(Skeleton skeleton) {
        if (cursor.accept(",")) {
            skeleton.add(Skeleton.Word.COMMA);
            return true;
        }
        int from = cursor.position();
        if (cursor.accept("NATURAL")) {
            skeleton.add(Skeleton.Word.NATURAL);
        }
        if (cursor.at("LEFT") || cursor.at("RIGHT")) {
            skeleton.add(context.tokens.is(cursor.next(), "LEFT") ? Skeleton.Word.LEFT : Skeleton.Word.RIGHT);
            cursor.accept("OUTER");
        } else {
            cursor.acceptAny("INNER", "CROSS");
        }
        if (cursor.position() > from) {
            cursor.expect("JOIN");
        } else if (!cursor.acceptAny("JOIN", "STRAIGHT_JOIN")) {
            return false;
        }
        skeleton.add(Skeleton.Word.JOIN);
        return true;
    }

    /** JSqlParser keeps the order of several ONs but not of a USING among them, so USING is sent as ON. */
    private void spellConditions(Skeleton skeleton) {
        while (!cursor.at("ON", "DUPLICATE", "KEY")) {
            if (cursor.accept("ON")) {
                context.conditions.spell(skeleton.add(Skeleton.Word.ON));
            } else if (cursor.accept("USING")) {
                List<String> columns = context.parenthesisedList(cursor::name);
                skeleton.add(Skeleton.Word.ON).placeholder(new JoinTree.Condition(cursor.position(), null, columns));
            } else {
                return;
            }
        }
    }

    private Source factor() {
        int from = cursor.position();
        if (atReservedTable()) {
            return table();
        }
        boolean lateral = cursor.accept("LATERAL");
        if (lateral || context.queries.opensAt(from)) {
            Query query = context.queries.subquery(Expr.Use.SET).query();
            String alias = alias();
            if (alias == null) {
                throw ErrorCode.DERIVED_TABLE_WITHOUT_ALIAS.error();
            }
            List<String> columns = context.columnNames();
            return new Source.Derived(cursor.since(from), lateral, query, alias, columns);
        }
        if (cursor.at("(")) {
            return context.parenthesised(this::references);
        }
        if (cursor.accept("{", "OJ")) {
            Source escaped = references();
            cursor.expect("}");
            return escaped;
        }
        return cursor.at("JSON_TABLE") ? jsonTable() : table();
    }

    /** A table with its partitions, alias and hints. Single-table DELETE has the alias before the partitions. */
    Source.Table table() {
        int from = cursor.position();
        QualifiedName name = atReservedTable()
                ? new QualifiedName(Span.token(from), null, context.tokens.name(cursor.next()))
                : cursor.qualifiedName();
        Span partitions = partitions();
        String alias = alias();
        partitions = partitions == null ? partitions() : partitions;

        List<Source.VindexHint> vindexHints = new ArrayList<>();
        while (cursor.at("USE") || cursor.at("IGNORE") || cursor.at("FORCE")) {
            if (vindexHintAt(cursor.position())) {
                vindexHints.add(vindexHint());
            } else {
                skipIndexHint();
            }
        }
        return new Source.Table(cursor.since(from), name, partitions, alias, List.copyOf(vindexHints));
    }

    /** A table with its partitions alone, as after INSERT or TABLE. */
    Source.Table plainTable() {
        QualifiedName name = cursor.qualifiedName();
        Span partitions = partitions();
        return new Source.Table(cursor.since(name.span().from()), name, partitions, null, List.of());
    }

    /** Any word directly before a vindex hint is a table's name, even a reserved one. */
    boolean atReservedTable() {
        return cursor.kind() == TokenKind.WORD && vindexHintAt(cursor.position() + 1);
    }

    private boolean vindexHintAt(int index) {
        Tokens tokens = context.tokens;
        return (tokens.is(index, "USE") || tokens.is(index, "IGNORE"))
                && tokens.is(index + 1, "VINDEX")
                && tokens.is(index + 2, "(");
    }

    private Source.VindexHint vindexHint() {
        int from = cursor.next();
        cursor.expect("VINDEX");
        List<String> names = context.possiblyEmptyList(this::anyName);
        return new Source.VindexHint(cursor.since(from), context.tokens.is(from, "IGNORE"), names);
    }

    private void skipIndexHint() {
        cursor.next();
        if (!cursor.accept("KEY")) {
            cursor.expect("INDEX");
        }
        if (cursor.accept("FOR") && !cursor.accept("ORDER", "BY") && !cursor.accept("GROUP", "BY")) {
            cursor.expect("JOIN");
        }
        context.possiblyEmptyList(this::anyName);
    }

    /** A name that may be a reserved word: the index PRIMARY, or a vindex named after its type, such as binary. */
    private String anyName() {
        return cursor.kind() == TokenKind.WORD ? context.tokens.name(cursor.next()) : cursor.name();
    }

    private @Nullable Span partitions() {
        int from = cursor.position();
        if (!cursor.accept("PARTITION")) {
            return null;
        }
        context.parenthesisedList(cursor::name);
        return cursor.since(from);
    }

    private @Nullable String alias() {
        return cursor.accept("AS") || cursor.atName() ? cursor.name() : null;
    }

    private Source jsonTable() {
        int from = cursor.next();
        cursor.expect("(");
        Expr argument = context.conditions.expression().expr();
        cursor.expect(",");
        List<String> columns = jsonColumns();
        cursor.expect(")");
        cursor.accept("AS");
        String alias = cursor.name();
        return new Source.TableFunction(cursor.since(from), argument, alias, columns);
    }

    /** A path and the columns under it. */
    private List<String> jsonColumns() {
        cursor.moveTo(Constants.end(context.tokens, cursor.position()));
        cursor.expect("COLUMNS");
        return Lists.flatMap(context.parenthesisedList(this::jsonColumn), List::stream);
    }

    private List<String> jsonColumn() {
        String name = cursor.name();
        if (context.tokens.is(cursor.position() - 1, "NESTED")
                && (cursor.accept("PATH") || cursor.kind() == TokenKind.STRING)) {
            return jsonColumns();
        }
        while (!cursor.at(",") && !cursor.at(")")) {
            context.skipOne();
        }
        return List.of(name);
    }
}
