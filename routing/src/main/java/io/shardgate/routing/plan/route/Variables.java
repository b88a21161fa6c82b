package io.shardgate.routing.plan.route;

import io.shardgate.routing.sql.lexer.TokenKind;
import io.shardgate.routing.sql.lexer.Tokens;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Reads the names of variable tokens. */
public final class Variables {
    private Variables() {}

    /** In lower case, without {@code @} or quotes. */
    public static String userName(Tokens tokens, int index) {
        return tokens.name(index).toLowerCase(Locale.ROOT);
    }

    /** The name in {@code @@name} or {@code @@session.name}, in lower case; empty for any other token. */
    public static Optional<String> sessionName(Tokens tokens, int index) {
        return Optional.of(tokens.name(index).toLowerCase(Locale.ROOT).replaceFirst("^(session|local)\\.", ""))
                .filter(name -> tokens.kind(index) == TokenKind.SYSTEM_VARIABLE && !name.contains("."));
    }

    /** Every user variable that the statement names, and therefore might set. */
    public static List<String> userNames(Tokens tokens) {
        return IntStream.range(0, tokens.count())
                .filter(index -> tokens.kind(index) == TokenKind.USER_VARIABLE)
                .mapToObj(index -> userName(tokens, index))
                .distinct()
                .toList();
    }
}
