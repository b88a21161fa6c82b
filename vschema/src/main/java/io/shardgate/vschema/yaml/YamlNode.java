package io.shardgate.vschema.yaml;

import java.math.BigInteger;
import java.nio.file.Path;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * A value in a YAML or JSON file, with its location. Scalars stay text until an accessor converts them, so the shard
 * name {@code -08} doesn't become a number. Accessors throw {@link ConfigException}.
 */
public final class YamlNode {
    private final Node node;
    private final Path file;
    private final String name;

    /** The content of each file that a scalar of this document has named, once it has been read. */
    private final Map<Node, String> filesRead;

    private YamlNode(Node node, Path file, String name, Map<Node, String> filesRead) {
        this.filesRead = filesRead;
        this.node = node;
        this.file = file;
        this.name = name;
    }

    public static YamlNode read(Path file) {
        return parse(YamlFiles.read(file, file.toString()), file);
    }

    /** Parses text as if it were the content of {@code file}. */
    public static YamlNode parse(String text, Path file) {
        return new YamlNode(YamlFiles.compose(text, file), file, "the file", new IdentityHashMap<>());
    }

    /** The content of the file that this scalar names. */
    public YamlNode readFile() {
        if (isIncludedFile()) {
            return parse(map().required("content").text(), path());
        }
        return parse(filesRead.computeIfAbsent(node, unread -> YamlFiles.read(path(), location())), path());
    }

    /** A path whose file has been read becomes {@code {path, content}}, which stands for both when it is parsed again. */
    public YamlTree toTree() {
        return toTree(0);
    }

    /** This scalar as a path, relative to the file that it is written in. */
    public Path path() {
        return as(file::resolveSibling, "Write a path.");
    }

    public boolean isScalar() {
        return node instanceof ScalarNode;
    }

    public boolean isList() {
        return node instanceof SequenceNode;
    }

    /** True for {@code key:} with nothing after it, {@code null} and {@code ~}. */
    public boolean isNull() {
        return node.getTag().equals(Tag.NULL);
    }

    public String text() {
        if (!node.getTag().startsWith(Tag.PREFIX)) {
            // Otherwise a password that starts with '!' would silently lose its first word.
            throw error(name + " starts with '!', which YAML takes for a tag", "Put it in quotes.");
        }
        if (node instanceof ScalarNode scalar) {
            return scalar.getValue();
        } else if (isIncludedFile()) {
            return map().required("path").text();
        }
        throw wrongType("a single value", "Put it in quotes if it starts with a bracket.");
    }

    public boolean bool() {
        return switch (text().toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw error(name + " is '" + text() + "'", "Write true or false.");
        };
    }

    public int integer(int minimum, int maximum) {
        return (int) longInteger(minimum, maximum);
    }

    public long longInteger(long minimum, long maximum) {
        if (text().matches("[-+]?[0-9]{1,19}")) {
            BigInteger number = new BigInteger(text());
            if (number.bitLength() < Long.SIZE && number.longValue() >= minimum && number.longValue() <= maximum) {
                return number.longValue();
            }
        }
        throw error(name + " is '" + text() + "'", "Write a whole number from " + minimum + " to " + maximum + ".");
    }

    public String oneOf(Collection<String> choices) {
        if (!choices.contains(text())) {
            throw error(name + " cannot be '" + text() + "'", Suggestions.forName(text(), choices));
        }
        return text();
    }

    /** The constant whose name is this text, in any case. */
    public <E extends Enum<E>> E choice(Class<E> type) {
        List<String> names = Stream.of(type.getEnumConstants())
                .map(constant -> constant.name().toLowerCase(Locale.ROOT))
                .toList();
        String lowerCase = text().toLowerCase(Locale.ROOT);
        return type.getEnumConstants()[names.indexOf(names.contains(lowerCase) ? lowerCase : oneOf(names))];
    }

    /** Converts the text; the message of an {@link IllegalArgumentException} becomes the cause. */
    public <T> T as(Function<String, T> parser, String fix) {
        try {
            return parser.apply(text());
        } catch (IllegalArgumentException e) {
            throw error(String.valueOf(e.getMessage()), fix);
        }
    }

    public List<YamlNode> list() {
        if (node instanceof SequenceNode sequence) {
            return sequence.getValue().stream()
                    .map(item -> child(item, "an item of " + name))
                    .toList();
        }
        throw wrongType("a list", "Write [a, b], or start each item's line with '- '.");
    }

    /** A list, or a scalar of comma-separated items with or without square brackets around them. */
    public List<YamlNode> items() {
        if (isList()) {
            return list();
        }
        return Stream.of(text().strip().replaceAll("^\\[|]$", "").split(",", -1))
                .map(item -> child(scalarHere(Tag.STR, item.strip()), "an item of " + name))
                .toList();
    }

    /** The JSON or YAML that this scalar holds as text. */
    public YamlNode readText() {
        return parse(text(), Path.of(file + " (the text at line " + line() + ")"));
    }

    /** A mapping whose keys the user chooses. */
    public YamlMap map() {
        if (node instanceof MappingNode mapping) {
            return new YamlMap(this, MappingEntries.of(this, mapping));
        }
        if (isNull()) {
            return new YamlMap(this, Map.of());
        }
        throw wrongType("a mapping", "Write 'key: value' lines indented below it, with a space after each colon.");
    }

    /** A mapping that may hold only these snake_case keys; their camelCase spellings count too. */
    public YamlMap fields(String... known) {
        return map().restrictedTo(List.of(known));
    }

    /** An empty mapping at this value's location, to stand in for an omitted mapping. */
    public YamlNode emptyMapping() {
        return child(scalarHere(Tag.NULL, ""), name);
    }

    private ScalarNode scalarHere(Tag tag, String text) {
        return new ScalarNode(tag, text, node.getStartMark(), node.getEndMark(), ScalarStyle.PLAIN);
    }

    /** {@code file:line}. */
    public String location() {
        return file + ":" + line();
    }

    private int line() {
        return node.getStartMark().getLine() + 1;
    }

    /** A mistake at this value. The cause has no final full stop; the fix is a sentence. */
    public ConfigException error(String cause, String fix) {
        return new ConfigException(location(), cause, fix);
    }

    String name() {
        return name;
    }

    YamlNode child(Node child, String childName) {
        return new YamlNode(child, file, childName, filesRead);
    }

    private boolean isIncludedFile() {
        return node instanceof MappingNode mapping
                && mapping.getValue().size() == 2
                && map().written("path").isPresent()
                && map().written("content").isPresent();
    }

    private YamlTree toTree(int depth) {
        if (depth > YamlFiles.DEEPEST_NESTING) {
            throw error(name + " contains itself", "Remove the alias that refers back to it.");
        }
        Map<String, YamlTree> entries = new LinkedHashMap<>();
        String content = filesRead.get(node);
        if (content != null) {
            entries.put("path", new YamlTree.Scalar(text()));
            entries.put("content", new YamlTree.Scalar(content));
        } else if (node instanceof ScalarNode scalar) {
            return new YamlTree.Scalar(scalar.getValue(), scalar.getTag().getValue());
        } else if (isList()) {
            return new YamlTree.Sequence(
                    list().stream().map(item -> item.toTree(depth + 1)).toList());
        } else {
            map().entries()
                    .forEach(entry -> entries.put(entry.name(), entry.value().toTree(depth + 1)));
        }
        return new YamlTree.Mapping(entries);
    }

    private ConfigException wrongType(String expected, String fix) {
        String found = isScalar() ? "a single value" : isList() ? "a list" : "a mapping";
        return error(name + " must be " + expected + ", not " + found, fix);
    }
}
