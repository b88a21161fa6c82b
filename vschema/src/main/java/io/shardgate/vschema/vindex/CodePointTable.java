package io.shardgate.vschema.vindex;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;

/** Reads the gzipped tables of this module: lines of hex numbers, a tab, and more hex numbers. */
public final class CodePointTable {
    private static final Pattern SPACE = Pattern.compile(" ");

    private CodePointTable() {}

    /** Passes the two halves of each line to {@code row}. The resource is in {@code owner}'s package. */
    public static void read(Class<?> owner, String name, BiConsumer<int[], int[]> row) {
        try (InputStream resource = requireNonNull(owner.getResourceAsStream(name + ".tsv.gz"), name);
                BufferedReader lines =
                        new BufferedReader(new InputStreamReader(new GZIPInputStream(resource), US_ASCII))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                int tab = line.indexOf('\t');
                row.accept(numbers(line.substring(0, tab)), numbers(line.substring(tab + 1)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int[] numbers(String hex) {
        return hex.isEmpty()
                ? new int[0]
                : SPACE.splitAsStream(hex).mapToInt(HexFormat::fromHexDigits).toArray();
    }
}
