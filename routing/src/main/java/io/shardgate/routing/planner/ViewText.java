package io.shardgate.routing.planner;

import io.shardgate.routing.plan.ViewLiteral;
import io.shardgate.routing.semantics.catalog.ViewDefinition;
import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import io.shardgate.routing.sql.splice.SqlTemplate;
import io.shardgate.routing.sql.syntax.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes a view's query so that it means the same under any session's character set and sql_mode. */
final class ViewText {
    /** Options that only an outermost SELECT may have. None changes the result, so they are dropped. */
    private static final Set<String> OUTERMOST_OPTIONS =
            Set.of("SQL_BUFFER_RESULT", "SQL_CALC_FOUND_ROWS", "SQL_NO_CACHE", "HIGH_PRIORITY");

    private static final Set<String> BEFORE_BARE_STRINGS = Set.of("SEPARATOR", "DATE", "TIME", "TIMESTAMP", "ZONE");

    private final ViewDefinition view;
    private final Function<Span, Set<ViewLiteral.Use>> uses;
    private final List<SqlTemplate.Part> parts = new ArrayList<>();
    private final StringBuilder pending = new StringBuilder();

    private ViewText(ViewDefinition view, Function<Span, Set<ViewLiteral.Use>> uses) {
        this.view = view;
        this.uses = uses;
    }

    /** {@code uses} tells how the collation matters for the constant or folded list at a span of the view. */
    static SqlTemplate of(ViewDefinition view, Function<Span, Set<ViewLiteral.Use>> uses) {
        ViewText text = new ViewText(view, uses);
        text.write(view.tokens(), null);
        text.flush();
        return new SqlTemplate(text.parts);
    }

    private void write(Tokens tokens, @Nullable Span list) {
        int membersEnd = 0;
        for (int index = 0; index < tokens.count(); index++) {
            if (index > 0 && tokens.start(index) > tokens.end(index - 1)) {
                pending.append(' ');
            }
            if ((tokens.is(index, "ENUM") || tokens.is(index, "SET")) && tokens.is(index + 1, "(")) {
                membersEnd = tokens.closing(index + 1);
            }
            if (tokens.kind(index).isFolded()) {
                write(tokens.unfold(index), Span.token(index));
            } else if (tokens.kind(index) == TokenKind.STRING) {
                flush();
                parts.add(new ViewLiteral(
                        tokens.name(index),
                        view.collation(),
                        uses.apply(list != null ? list : Span.token(index)),
                        index < membersEnd
                                || BEFORE_BARE_STRINGS.contains(tokens.word(index - 1))
                                || ViewDefinition.isJsonPath(tokens, index)));
            } else if (!OUTERMOST_OPTIONS.contains(tokens.word(index))) {
                pending.append(tokens.text(index, index + 1));
            }
        }
    }

    private void flush() {
        parts.add(new SqlTemplate.Text(pending.toString()));
        pending.setLength(0);
    }
}
