package io.shardgate.routing.sql.lexer;

import io.shardgate.routing.error.SqlError;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Copies a statement without the markers of its versioned comments, so that any range of tokens can be cut out. */
final class VersionedComments {
    private static final byte[] EMPTY_COMMENT = "/**/".getBytes(StandardCharsets.US_ASCII);

    private VersionedComments() {}

    /**
     * MySQL names result columns from its own stripped copy, so this copy must match it. MySQL never lexes that copy,
     * but the proxy does: where removing a marker would join two tokens or start a comment, empty comments are left.
     */
    static SourceText resolve(SourceText text, List<Comments.Dropped> dropped, TokenTable tokens) {
        SourceText closed = copy(text, dropped, false);
        return readsAs(closed, tokens) ? closed : copy(text, dropped, true);
    }

    private static SourceText copy(SourceText text, List<Comments.Dropped> dropped, boolean keepGaps) {
        ByteArrayOutputStream copy = new ByteArrayOutputStream(text.to - text.from);
        int position = text.from;
        boolean afterSpace = true;
        for (Comments.Dropped part : dropped) {
            copy.write(text.bytes, position, part.from() - position);
            afterSpace = part.from() > position ? text.isSpace(part.from() - 1) : afterSpace;
            position = part.to();
            if (keepGaps) {
                copy.writeBytes(EMPTY_COMMENT);
            } else if (part.closing() && !afterSpace && !text.isSpace(position)) {
                copy.write(' ');
                afterSpace = true;
            }
        }
        copy.write(text.bytes, position, text.to - position);
        return new SourceText(copy.toByteArray(), 0, copy.size(), text.dialect);
    }

    private static boolean readsAs(SourceText copy, TokenTable tokens) {
        Scanner scanner = new Scanner(copy);
        try {
            for (int i = 0; i < tokens.size(); i++) {
                if (scanner.next() != tokens.kind(i)
                        || scanner.end() - scanner.start() != tokens.end(i) - tokens.start(i)) {
                    return false;
                }
            }
            return scanner.next() == TokenKind.END && scanner.dropped().isEmpty();
        } catch (SqlError misread) {
            return false;
        }
    }
}
