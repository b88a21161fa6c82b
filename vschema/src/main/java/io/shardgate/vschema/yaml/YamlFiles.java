package io.shardgate.vschema.yaml;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Turns files into SnakeYAML node trees. No objects are constructed, so tags can run no code. */
final class YamlFiles {
    private static final int MAXIMUM_BYTES = 16 << 20;
    private static final int MAXIMUM_ALIASES = 100_000;

    static final int DEEPEST_NESTING = 50;

    /** Common mistakes that SnakeYAML reports only some lines later, with a misleading message. */
    private static final List<CommonMistake> COMMON_MISTAKES = List.of(
            new CommonMistake("^[^#\"']*\u00A0", "a no-break space", "Replace it with a plain one."),
            new CommonMistake(
                    "^\\s*(//|/\\*)", "a comment in the style of JavaScript", "Remove it, or start it with '#'."),
            new CommonMistake("^```", "a Markdown code fence", "Remove it, and the one at the end."));

    private record CommonMistake(String pattern, String cause, String fix) {}

    private YamlFiles() {}

    /** The file's text; a failure is reported at {@code location}, where the file was named. */
    static String read(Path file, String location) {
        try (InputStream input = Files.newInputStream(file)) {
            byte[] bytes = input.readNBytes(MAXIMUM_BYTES + 1);
            if (bytes.length > MAXIMUM_BYTES) {
                throw new ConfigException(location, file + " is larger than 16 MB", "Check the path.");
            }
            StringWriter text = new StringWriter();
            new UnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
            return text.toString();
        } catch (NoSuchFileException e) {
            throw new ConfigException(location, "there is no file " + file.toAbsolutePath(), "Check the path.");
        } catch (CharacterCodingException e) {
            throw new ConfigException(location, file + " is not UTF-8 text", "Save it as UTF-8.");
        } catch (IOException e) {
            throw new ConfigException(
                    location, "cannot read " + file + " (" + e + ")", "Check that it is a readable file.");
        }
    }

    static Node compose(String text, Path file) {
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(MAXIMUM_BYTES);
        options.setMaxAliasesForCollections(MAXIMUM_ALIASES);
        options.setNestingDepthLimit(DEEPEST_NESTING);
        try {
            Node root = new Yaml(options).compose(new StringReader(asYaml(text)));
            if (root == null) {
                throw new ConfigException(
                        file + ":1", "the file is empty", "Write its settings as 'key: value' lines.");
            }
            return root;
        } catch (MarkedYAMLException e) {
            throw syntaxError(e, text, file);
        } catch (ReaderException e) {
            long line = 1
                    + text.chars()
                            .limit(text.indexOf(e.getCodePoint()))
                            .filter(code -> code == '\n')
                            .count();
            throw new ConfigException(
                    file + ":" + line,
                    "YAML allows no character U+%04X".formatted(e.getCodePoint()),
                    "Remove it, and save the file as UTF-8.");
        } catch (YAMLException e) {
            throw new ConfigException(
                    file.toString(), "invalid YAML: " + e.getMessage(), "Check its brackets and aliases.");
        }
    }

    /** Writes a new message, because SnakeYAML's own quotes the line, which may contain a password. */
    private static ConfigException syntaxError(MarkedYAMLException error, String text, Path file) {
        Mark mark = error.getProblemMark();
        int line = mark == null ? 1 : mark.getLine() + 1;
        List<String> lines = text.lines().limit(line).toList();
        for (CommonMistake mistake : COMMON_MISTAKES) {
            Predicate<String> shows = Pattern.compile(mistake.pattern()).asPredicate();
            for (int index = 0; index < lines.size(); index++) {
                if (shows.test(lines.get(index))) {
                    return new ConfigException(
                            file + ":" + (index + 1), "invalid YAML: " + mistake.cause(), mistake.fix());
                }
            }
        }
        String location = file + ":" + line;
        if (error.getProblem().startsWith("found undefined alias")) {
            return new ConfigException(
                    location,
                    "a value starts with '*', but no anchor before it has that name",
                    "Put it in quotes, or define the anchor.");
        }
        if (error.getProblem().endsWith("another document")) {
            return new ConfigException(location, "a second YAML document starts here", "Remove the '---'.");
        }
        return new ConfigException(
                location,
                "invalid YAML: " + error.getProblem(),
                "Indent with spaces, close every bracket and quote, and put single quotes around values that hold ': ', '#', braces or backslashes.");
    }

    /** Makes JSON valid YAML, by replacing its tabs (only ever between tokens) and unescaping its slashes. */
    private static String asYaml(String text) {
        boolean json = text.stripLeading().startsWith("{");
        return json ? text.replace('\t', ' ').replaceAll("(\\\\\\\\)|\\\\(/)", "$1$2") : text;
    }
}
