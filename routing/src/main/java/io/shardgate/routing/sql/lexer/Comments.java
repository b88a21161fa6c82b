package io.shardgate.routing.sql.lexer;

import java.util.ArrayList;
import java.util.List;

/** Skips white space and comments, and notes the parts of versioned comments that MySQL drops. */
final class Comments {
    /** A range of bytes that MySQL drops. {@code closing} marks the end marker of a comment that it executes. */
    record Dropped(int from, int to, boolean closing) {}

    private static final int VERSION_DIGITS = 5;

    private final SourceText text;
    private final List<Dropped> dropped = new ArrayList<>();
    private int openVersioned = -1;

    Comments(SourceText text) {
        this.text = text;
    }

    List<Dropped> dropped() {
        return dropped;
    }

    void requireClosed() {
        if (openVersioned >= 0) {
            throw text.syntaxError("unterminated comment", openVersioned);
        }
    }

    /** The start of the next token. */
    int skip(int from) {
        int position = text.skipSpaces(from);
        for (int end = commentEnd(position); end > position; end = commentEnd(position)) {
            position = text.skipSpaces(end);
        }
        return position;
    }

    /** The end of the block comment at {@code start}. A skipped versioned comment may contain one level of others. */
    int blockEnd(int start, boolean nests) {
        int position = start + 2;
        while (position < text.to) {
            if (text.at(position) == '*' && text.at(position + 1) == '/') {
                return position + 2;
            }
            boolean inner = nests && text.at(position) == '/' && text.at(position + 1) == '*';
            position = inner ? blockEnd(position, false) : position + 1;
        }
        throw text.syntaxError("unterminated comment", start);
    }

    /** The end of the comment at {@code start}, or {@code start} itself if no comment starts there. */
    int commentEnd(int start) {
        return switch (text.at(start)) {
            case '#' -> lineEnd(start);
            case '-' -> text.at(start + 1) == '-' && endsDashes(start + 2) ? lineEnd(start) : start;
            case '/' -> {
                if (text.at(start + 1) != '*') {
                    yield start;
                }
                yield text.at(start + 2) == '!' ? openVersioned(start) : blockEnd(start, false);
            }
            case '*' -> openVersioned >= 0 && text.at(start + 1) == '/' ? closeVersioned(start) : start;
            default -> start;
        };
    }

    private boolean endsDashes(int offset) {
        return text.isSpace(offset) || text.dialect.charset().isControl(text.at(offset));
    }

    private int lineEnd(int start) {
        int end = start;
        while (text.at(end) != '\n' && text.at(end) != 0) {
            end++;
        }
        return end;
    }

    private int openVersioned(int start) {
        int first = start + 3;
        int digits = 0;
        while (digits <= VERSION_DIGITS && text.isDigit(first + digits)) {
            digits++;
        }
        if (digits < VERSION_DIGITS) {
            digits = 0;
        } else if (!text.isSpace(first + digits)) {
            // MySQL reads a sixth digit as part of the version only if a space follows it.
            digits = VERSION_DIGITS;
        }
        int end = first + digits;
        if (digits > 0 && Integer.parseInt(text.decode(first, end)) > text.dialect.serverVersion()) {
            end = blockEnd(start, true);
        } else {
            openVersioned = start;
        }
        dropped.add(new Dropped(start, end, false));
        return end;
    }

    private int closeVersioned(int start) {
        openVersioned = -1;
        dropped.add(new Dropped(start, start + 2, true));
        return start + 2;
    }
}
