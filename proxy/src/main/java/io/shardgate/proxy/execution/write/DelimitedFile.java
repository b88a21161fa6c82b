package io.shardgate.proxy.execution.write;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.shardgate.routing.planner.statement.Load;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Divides a file into rows and fields by the rules of LOAD DATA. */
final class DelimitedFile {
    private static final int LONGEST_ROW = 16 << 20;
    private static final String ESCAPED = "0bnrtZ";
    private static final String UNESCAPED = "\0\b\n\r\t\032";

    private final Supplier<byte @Nullable []> chunks;
    private final Load.Layout layout;
    /** The buffered input, one character for each byte. The text before {@link #position} has been parsed. */
    private String text = "";

    private int position;
    /**
     * Parsed text that has left the buffer. With the buffer from {@link #taken} on, it is the next {@link #takeText}.
     */
    private final StringBuilder untaken = new StringBuilder();

    private int taken;
    /** The characters that separators are made of. */
    private final boolean[] special = new boolean[256];

    private int rowBytes;
    private boolean lineEnded;

    DelimitedFile(Supplier<byte @Nullable []> chunks, Load.Layout layout) {
        this.chunks = chunks;
        this.layout = layout;
        String separators =
                layout.fieldEnd() + layout.lineEnd() + layout.lineStart() + layout.quote() + layout.escape();
        if (layout.fieldEnd().isEmpty()
                || layout.lineEnd().isEmpty()
                || layout.fieldEnd().equals(layout.lineEnd())
                || layout.quote().length() > 1
                || layout.escape().length() > 1
                || separators.chars().anyMatch(character -> character > 0x7f)) {
            throw LoadByInserts.refusal("fixed widths or these separators");
        }
        separators.chars().forEach(character -> special[character] = true);
        for (long line = 0; line < layout.skippedLines() && has(1); line++) {
            while (has(1) && (accept(layout.escape()) || !accept(layout.lineEnd()))) {
                position += has(1) ? 1 : 0;
            }
        }
    }

    /** The text read since the last call, as it stands in the file. The first call gives the ignored lines. */
    String takeText() {
        if (untaken.length() > LONGEST_ROW) {
            throw LoadByInserts.refusal("more than " + LONGEST_ROW + " bytes of text for one row");
        }

        String whole = untaken.append(text, taken, position).toString();
        untaken.setLength(0);
        taken = position;
        return whole;
    }

    /** The fields of the next row, or null after the last row. Text that hasn't been taken is dropped. */
    @Nullable
    List<byte @Nullable []> next() {
        untaken.setLength(0);
        taken = position;
        while (!layout.lineStart().isEmpty() && has(1) && !accept(layout.lineStart())) {
            position++;
        }
        List<byte @Nullable []> fields = new ArrayList<>();
        lineEnded = false;
        rowBytes = 0;
        while (!lineEnded && has(1)) {
            count();
            fields.add(field());
        }
        return fields.isEmpty() ? null : fields;
    }

    private byte @Nullable [] field() {
        boolean quoted = accept(layout.quote());
        boolean escapesByDoubling = layout.escape().equals(layout.quote());
        StringBuilder value = new StringBuilder();
        boolean escapedN = false;
        boolean closed = false;
        while (!closed && has(1)) {
            count();
            if (escapesByDoubling && accept(layout.quote().repeat(2))) {
                value.append(layout.quote());
            } else if (!escapesByDoubling && has(2) && accept(layout.escape())) {
                char character = text.charAt(position++);
                escapedN |= character == 'N';
                value.append(ESCAPED.indexOf(character) < 0 ? character : UNESCAPED.charAt(ESCAPED.indexOf(character)));
            } else if (quoted && accept(layout.quote())) {
                // If the quote is also the escape character, MySQL reads one at the end of the file as a literal.
                closed = !accept(layout.quote()) && (has(1) ? acceptEnd() : !escapesByDoubling);
                value.append(closed ? "" : layout.quote());
            } else if (!quoted && acceptEnd()) {
                break;
            } else {
                int start = position++;
                while (position < text.length() && !special[text.charAt(position)]) {
                    position++;
                }
                value.append(text, start, position);
                rowBytes += position - start - 1;
            }
        }
        String content = quoted && !closed ? layout.quote() + value : value.toString();
        boolean isNull = (escapedN && content.length() == 1)
                || (!quoted && !layout.quote().isEmpty() && content.equals("NULL"));
        return isNull ? null : content.getBytes(ISO_8859_1);
    }

    private void count() {
        if (++rowBytes > LONGEST_ROW) {
            throw LoadByInserts.refusal("a row of more than " + LONGEST_ROW + " bytes");
        }
    }

    private boolean acceptEnd() {
        lineEnded = accept(layout.lineEnd());
        return lineEnded || accept(layout.fieldEnd());
    }

    /** An empty separator means that the file has none, so it never matches. */
    private boolean accept(String separator) {
        boolean found = !separator.isEmpty() && has(separator.length()) && text.startsWith(separator, position);
        position += found ? separator.length() : 0;
        return found;
    }

    private boolean has(int count) {
        while (text.length() - position < count) {
            byte[] chunk = chunks.get();
            if (chunk == null) {
                return false;
            }
            if (untaken.length() <= LONGEST_ROW) {
                untaken.append(text, taken, position);
            }
            taken = 0;
            text = text.substring(position) + new String(chunk, ISO_8859_1);
            position = 0;
        }
        return true;
    }
}
