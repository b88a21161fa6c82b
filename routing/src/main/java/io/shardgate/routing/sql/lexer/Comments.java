package io.shardgate.routing.sql.lexer;

import java.util.ArrayList;
import java.util.List;

/** Skips white space and comments, and notes the parts of versioned comments that MySQL drops. */
final class Comments {
    /** {@code closing} marks the end of a comment whose content counts. */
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

    /** The end of the block comment at {@code start}. Only one for a later version may hold another, one deep. */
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

    /** {@code start} itself where no comment starts. */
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
            // A sixth digit belongs to the version only before a space.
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
