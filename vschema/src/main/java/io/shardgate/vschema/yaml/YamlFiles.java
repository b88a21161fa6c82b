package io.shardgate.vschema.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;

/** Turns files into SnakeYAML node trees. No objects are constructed, so tags can run no code. */
final class YamlFiles {
    private static final int MAXIMUM_BYTES = 16 << 20;
    private static final int MAXIMUM_ALIASES = 100_000;

    private YamlFiles() {}

    /** The file's text; a failure is reported at {@code location}, where the file was named. */
    static String read(Path file, String location) {
        try (InputStream input = Files.newInputStream(file)) {
            byte[] bytes = input.readNBytes(MAXIMUM_BYTES + 1);
            if (bytes.length > MAXIMUM_BYTES) {
                throw new ConfigException(location, file + " is larger than 16 MB", "Check the path.");
            }
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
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
        try {
            Node root = new Yaml(options).compose(new StringReader(asYaml(text)));
            if (root == null) {
                throw new ConfigException(
                        file + ":1", "the file is empty", "Write its settings as 'key: value' lines.");
            }
            return root;
        } catch (MarkedYAMLException e) {
            // SnakeYAML's own message quotes the line, which may hold a password.
            Mark mark = e.getProblemMark();
            throw new ConfigException(
                    file + ":" + (mark == null ? 1 : mark.getLine() + 1),
                    "invalid YAML: " + e.getProblem(),
                    "Indent with spaces, close every bracket and quote, and quote values that hold ': ', '#' or braces.");
        } catch (YAMLException e) {
            throw new ConfigException(
                    file.toString(), "invalid YAML: " + e.getMessage(), "Save it as plain UTF-8 text.");
        }
    }

    /** JSON is YAML but for tabs, which it has only between tokens, and the escape of a slash. */
    private static String asYaml(String text) {
        String content = text.startsWith("\uFEFF") ? text.substring(1) : text;
        boolean json = content.stripLeading().startsWith("{");
        return json ? content.replace('\t', ' ').replaceAll("(\\\\\\\\)|\\\\(/)", "$1$2") : content;
    }
}
