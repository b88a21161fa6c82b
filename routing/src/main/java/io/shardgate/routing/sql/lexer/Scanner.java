package io.shardgate.routing.sql.lexer;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one token after another, following the states of MySQL's own lexer. */
final class Scanner {
    private static final int LONGEST_HINT_BYTES = 64 << 10;
    private static final int FIRST_WITH_DOLLAR_QUOTES = 80_100;

    private final SourceText text;
    private final Comments comments;
    private TokenKind kind = TokenKind.END;
    private int start;
    private int end;
    /** Non-null only in a CREATE statement, which may define a stored program. */
    private @Nullable ProgramBlocks blocks;

    Scanner(SourceText text) {
        this.text = text;
        this.comments = new Comments(text);
        this.end = text.from;
    }

    int start() {
        return start;
    }

    int end() {
        return end;
    }

    List<Comments.Dropped> dropped() {
        return comments.dropped();
    }

    /** Moves to the next token. At a semicolon or the end of the text it gives END, which starts there. */
    TokenKind next() {
        boolean first = kind == TokenKind.END;
        TokenKind token = advance();
        if (blocks != null) {
            boolean plain = token == TokenKind.WORD || token == TokenKind.SYMBOL;
            blocks.add(plain ? Keywords.upperCase(text.decode(start, end)) : "");
        } else if (first && text.spells(start, end, "CREATE")) {
            blocks = new ProgramBlocks();
        }
        return token;
    }

    private TokenKind advance() {
        if (kind == TokenKind.WORD && hintFollows()) {
            start = text.skipSpaces(end);
            kind = token(TokenKind.HINT, comments.blockEnd(start, false));
            if (end - start > LONGEST_HINT_BYTES) {
                throw text.syntaxError("more than " + LONGEST_HINT_BYTES + " bytes of hints in a comment", start);
            }
            return kind;
        }
        boolean afterDot = kind == TokenKind.SYMBOL && text.at(start) == '.';
        boolean afterQualifier = kind == TokenKind.IDENTIFIER && text.at(end) == '.' && text.isNamePart(end + 1);
        int previousEnd = end;
        start = comments.skip(end);
        if (afterQualifier) {
            // In t.1a the dot is a qualifier, not the start of the number .1.
            kind = token(TokenKind.SYMBOL, start + 1);
        } else if (afterDot && start == previousEnd && text.isNamePart(start)) {
            kind = token(TokenKind.IDENTIFIER, nameEnd(start));
        } else {
            TokenKind scanned = scan();
            kind = afterDot && scanned == TokenKind.WORD ? TokenKind.IDENTIFIER : scanned;
        }
        return kind;
    }

    private boolean hintFollows() {
        int next = text.skipSpaces(end);
        return text.at(next) == '/'
                && text.at(next + 1) == '*'
                && text.at(next + 2) == '+'
                && List.of("SELECT", "INSERT", "REPLACE", "UPDATE", "DELETE").stream()
                        .anyMatch(word -> text.spells(start, end, word));
    }

    private TokenKind scan() {
        int next = text.at(start + 1);
        return switch (text.at(start)) {
            case 0 -> statementEnd();
            case ';' -> blocks != null && blocks.isOpen() ? symbol(1) : statementEnd();
            case '\'' -> token(TokenKind.STRING, quotedEnd(start));
            case '"' ->
                token(text.dialect.ansiQuotes() ? TokenKind.QUOTED_IDENTIFIER : TokenKind.STRING, quotedEnd(start));
            case '`' -> token(TokenKind.QUOTED_IDENTIFIER, quotedEnd(start));
            case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' -> number();
            case '.' -> text.isDigit(start + 1) ? fraction(start) : symbol(1);
            case 'n', 'N' -> next == '\'' ? token(TokenKind.NATIONAL_STRING, quotedEnd(start + 1)) : word();
            case 'x', 'X' -> next == '\'' ? quotedDigits(TokenKind.HEX) : word();
            case 'b', 'B' -> next == '\'' ? quotedDigits(TokenKind.BITS) : word();
            case '$' -> text.dialect.serverVersion() >= FIRST_WITH_DOLLAR_QUOTES ? dollar() : word();
            case '@' -> next == '@' ? systemVariable() : userVariable();
            case '?' -> text.isNamePart(start + 1) ? symbol(1) : token(TokenKind.PARAMETER, start + 1);
            case '<' ->
                symbol(
                        next == '=' && text.at(start + 2) == '>'
                                ? 3
                                : next == '=' || next == '>' || next == '<' ? 2 : 1);
            case '>' -> symbol(next == '=' || next == '>' ? 2 : 1);
            case '!', ':' -> symbol(next == '=' ? 2 : 1);
            case '&', '|' -> symbol(next == text.at(start) ? 2 : 1);
            case '-' -> symbol(next != '>' ? 1 : text.at(start + 2) == '>' ? 3 : 2);
            default -> text.isNamePart(start) ? word() : symbol(1);
        };
    }

    private TokenKind token(TokenKind found, int foundEnd) {
        end = foundEnd;
        return found;
    }

    private TokenKind symbol(int length) {
        return token(TokenKind.SYMBOL, start + length);
    }

    private TokenKind statementEnd() {
        if (text.at(start) == 0 && start + 1 < text.to) {
            throw text.syntaxError("zero byte", start);
        }
        comments.requireClosed();
        return token(TokenKind.END, start);
    }

    private TokenKind word() {
        end = nameEnd(start);
        if (text.at(end) == '.' && text.isNamePart(end + 1)) {
            return TokenKind.IDENTIFIER;
        }
        boolean introducer = text.at(start) == '_'
                && MysqlCharset.named(text.decode(start + 1, end)).isPresent();
        return introducer ? TokenKind.INTRODUCER : TokenKind.WORD;
    }

    private int nameEnd(int from) {
        int position = from;
        while (text.isNamePart(position)) {
            position = text.nextCharacter(position);
        }
        return position;
    }

    private int quotedEnd(int opening) {
        int quote = text.at(opening);
        boolean escapes = Quoting.takesEscapes(quote, text.dialect);
        int position = opening + 1;
        while (position < text.to) {
            int character = text.bytes[position];
            if (character >= 0 && character != quote && character != '\\') {
                position++;
                continue;
            }
            if (character == quote && text.at(position + 1) != quote) {
                return position + 1;
            }
            position =
                    character == quote || (character == '\\' && escapes) ? position + 2 : text.nextCharacter(position);
        }
        throw text.syntaxError("unterminated quote", opening);
    }

    private TokenKind number() {
        int prefix = text.at(start) == '0' ? text.at(start + 1) : 0;
        if (prefix == 'x' || prefix == 'b') {
            TokenKind binary = prefix == 'x' ? TokenKind.HEX : TokenKind.BITS;
            int digitsEnd = binaryDigitsEnd(binary);
            return digitsEnd > start + 2 && !text.isNamePart(digitsEnd) ? token(binary, digitsEnd) : word();
        }
        int digitsEnd = digitsEnd(start);
        if (text.at(digitsEnd) == '.') {
            return fraction(digitsEnd);
        }
        if (!text.isNamePart(digitsEnd)) {
            return token(TokenKind.INTEGER, digitsEnd);
        }
        int exponentEnd = exponentEnd(digitsEnd);
        return exponentEnd > digitsEnd ? token(TokenKind.FLOAT, exponentEnd) : word();
    }

    private TokenKind fraction(int point) {
        int digitsEnd = digitsEnd(point + 1);
        int exponentEnd = exponentEnd(digitsEnd);
        if (exponentEnd > digitsEnd) {
            return token(TokenKind.FLOAT, exponentEnd);
        }
        if ((text.at(digitsEnd) | 0x20) == 'e') {
            throw text.syntaxError("exponent without digits", start);
        }
        return token(TokenKind.DECIMAL, digitsEnd);
    }

    private int exponentEnd(int letter) {
        int digits = text.at(letter + 1) == '+' || text.at(letter + 1) == '-' ? letter + 2 : letter + 1;
        return (text.at(letter) | 0x20) == 'e' && text.isDigit(digits) ? digitsEnd(digits) : letter;
    }

    private int digitsEnd(int from) {
        int position = from;
        while (text.isDigit(position)) {
            position++;
        }
        return position;
    }

    private int binaryDigitsEnd(TokenKind binary) {
        int position = start + 2;
        while (binary == TokenKind.HEX ? HexFormat.isHexDigit(text.at(position)) : (text.at(position) | 1) == '1') {
            position++;
        }
        return position;
    }

    private TokenKind quotedDigits(TokenKind binary) {
        int digitsEnd = binaryDigitsEnd(binary);
        if (text.at(digitsEnd) != '\'' || (binary == TokenKind.HEX && (digitsEnd - start) % 2 != 0)) {
            throw text.syntaxError("malformed binary literal", start);
        }
        return token(binary, digitsEnd + 1);
    }

    private TokenKind dollar() {
        int tagEnd = start + 1;
        while (text.at(tagEnd) != '$' && text.isNamePart(tagEnd)) {
            tagEnd = text.nextCharacter(tagEnd);
        }
        if (text.at(tagEnd) != '$') {
            return word();
        }
        int length = tagEnd + 1 - start;
        for (int position = tagEnd + 1; position + length <= text.to; position = text.nextCharacter(position)) {
            if (Arrays.equals(text.bytes, start, start + length, text.bytes, position, position + length)) {
                return token(TokenKind.DOLLAR_STRING, position + length);
            }
        }
        throw text.syntaxError("unterminated quote", start);
    }

    private TokenKind userVariable() {
        int position = start + 1;
        if (Quoting.isQuote(text.at(position))) {
            return token(TokenKind.USER_VARIABLE, quotedEnd(position));
        }
        while (text.isNamePart(position) || text.at(position) == '.') {
            // MySQL reads this name byte by byte, and may take a character's second byte for a backtick.
            if (!text.isNamePart(text.nextCharacter(position) - 1) && text.at(position) != '.') {
                throw text.syntaxError("variable name that needs quotes", start);
            }
            position++;
        }
        return token(TokenKind.USER_VARIABLE, position);
    }

    private TokenKind systemVariable() {
        int position = start + 1;
        do {
            position = text.at(position + 1) == '`' ? quotedEnd(position + 1) : nameEnd(position + 1);
        } while (text.at(position) == '.' && (text.isNamePart(position + 1) || text.at(position + 1) == '`'));
        if (position == start + 2) {
            throw text.syntaxError("variable without a name", start);
        }
        return token(TokenKind.SYSTEM_VARIABLE, position);
    }
}
