package io.shardgate.vschema.vindex;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the {@code unicode_loose} vindexes hash: a text's primary weights in the root collation of
 * CLDR 23, so that case, accents and trailing spaces don't count. The tables load on first use.
 */
public final class LooseKey {
    /** A trie node: a character or contraction, and the longer contractions that start with it. */
    private static final class Entry {
        byte @Nullable [] weights;
        Map<Integer, Entry> longer = Map.of();
    }

    private static final int HANGUL_FIRST = 0xAC00;
    private static final int HANGUL_LAST = 0xD7A3;
    // Unicode 15's ideographs as first-last pairs; the JDK's own list changes between releases.
    private static final int[] IDEOGRAPHS = {
        0x3006, 0x3007, 0x3021, 0x3029, 0x3038, 0x303A, 0x3400, 0x4DBF, 0x4E00, 0x9FFF, 0xF900, 0xFA6D, 0xFA70, 0xFAD9,
        0x16FE4, 0x16FE4, 0x17000, 0x187F7, 0x18800, 0x18CD5, 0x18D00, 0x18D08, 0x1B170, 0x1B2FB, 0x20000, 0x2A6DF,
        0x2A700, 0x2B739, 0x2B740, 0x2B81D, 0x2B820, 0x2CEA1, 0x2CEB0, 0x2EBE0, 0x2F800, 0x2FA1D, 0x30000, 0x3134A,
        0x31350, 0x323AF
    };
    private static final Entry ROOT = new Entry();
    private static final Map<Integer, Integer> COMBINING_CLASSES = new HashMap<>();

    static {
        CodePointTable.read(LooseKey.class, "loose-weights", LooseKey::define);
        CodePointTable.read(
                LooseKey.class, "combining-classes", (mark, order) -> COMBINING_CLASSES.put(mark[0], order[0]));
    }

    private final int[] text;
    private int position;
    private final ByteArrayOutputStream key;

    private LooseKey(int[] text) {
        this.text = text;
        this.key = new ByteArrayOutputStream(2 * text.length);
    }

    /** Loads the tables now, so that no later call has to. */
    public static void load() {
        // Calling any method runs the static initializer.
    }

    /** Empty unless the bytes are valid UTF-8. */
    public static Optional<byte[]> ofUtf8(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return Arrays.equals(text.getBytes(UTF_8), bytes) ? Optional.of(of(text)) : Optional.empty();
    }

    public static byte[] of(String text) {
        int end = text.length();
        while (end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        LooseKey builder = new LooseKey(text.substring(0, end).codePoints().toArray());
        while (builder.position < builder.text.length) {
            builder.appendNext();
        }
        return builder.key.toByteArray();
    }

    private void appendNext() {
        int character = text[position++];
        Entry entry = ROOT.longer.get(character);
        if (entry != null) {
            key.writeBytes(requireNonNull(longestContraction(entry).weights));
        } else if (character >= HANGUL_FIRST && character <= HANGUL_LAST) {
            key.writeBytes(of(Normalizer.normalize(Character.toString(character), Normalizer.Form.NFD)));
        } else {
            write(implicitWeight(character), key);
        }
    }

    /** UCA's discontiguous match: a contraction may skip combining marks of lower class, which move after it. */
    private Entry longestContraction(Entry first) {
        Entry matched = first;
        int skippedClass = 0;
        for (int next = position; next < text.length && !matched.longer.isEmpty(); next++) {
            int combiningClass = COMBINING_CLASSES.getOrDefault(text[next], 0);
            if (skippedClass > 0 && combiningClass <= skippedClass) {
                break;
            }
            Entry longer = matched.longer.get(text[next]);
            if (longer != null && completes(longer, next + 1)) {
                matched = longer;
                System.arraycopy(text, position, text, position + 1, next - position);
                position++;
            } else if (combiningClass == 0) {
                break;
            } else {
                skippedClass = combiningClass;
            }
        }
        return matched;
    }

    /** Looks ahead, because a few three-character Tibetan contractions have no entry for their first two. */
    private boolean completes(Entry entry, int next) {
        return entry.weights != null || (next < text.length && entry.longer.containsKey(text[next]));
    }

    private static int implicitWeight(int character) {
        int found = Arrays.binarySearch(IDEOGRAPHS, character);
        if (found < 0 && (-found - 1) % 2 == 0) {
            return character + 0x50000;
        }
        boolean common = (character >= 0x4E00 && character <= 0x9FFF) || (character >= 0xF900 && character <= 0xFAFF);
        return character + (common ? 0x10000 : 0x20000);
    }

    private static void write(int weight, ByteArrayOutputStream output) {
        if (weight > 0x7FFF) {
            output.write((weight >> 16) | 0x80);
        }
        output.write(weight >> 8);
        output.write(weight);
    }

    private static void define(int[] characters, int[] weights) {
        Entry entry = ROOT;
        for (int character : characters) {
            if (entry.longer.isEmpty()) {
                entry.longer = new HashMap<>();
            }
            entry = entry.longer.computeIfAbsent(character, absent -> new Entry());
        }
        ByteArrayOutputStream encoded = new ByteArrayOutputStream();
        Arrays.stream(weights).forEach(weight -> write(weight, encoded));
        entry.weights = encoded.toByteArray();
    }
}
