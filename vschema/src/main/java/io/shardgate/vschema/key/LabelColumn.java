package io.shardgate.vschema.key;

import io.shardgate.vschema.vindex.Input;
import io.shardgate.vschema.vindex.Key;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** ENUM and SET. The key is the stored label, and only a literal that exactly matches a label can route. */
final class LabelColumn implements KeyColumn {
    private static final Pattern LABEL = Pattern.compile("'((?:[^']++|'')*+)'");

    private final ColumnType type;
    private final Input input;
    private final String charset;
    private final Set<String> labels;

    LabelColumn(ColumnType type, Input input) {
        this.type = type;
        this.input = input;
        // information_schema reports NULL for CHARACTER SET binary.
        this.charset = Objects.requireNonNullElse(type.charset(), "binary");
        // COLUMN_TYPE escapes some characters and shows others as '?', so such labels can't be trusted.
        this.labels = LABEL.matcher(type.definition())
                .results()
                .map(label -> label.group(1).replace("''", "'"))
                .filter(label -> !label.contains("\\") && !label.contains("?") && Charsets.holds(charset, label))
                .collect(Collectors.toUnmodifiableSet());
    }

    @Override
    public @Nullable Key compared(Value value) {
        String text = value instanceof Value.Text ? Charsets.decode(value, charset) : null;
        return text != null && labels.contains(text) ? TextColumn.utf8(text) : null;
    }

    @Override
    public @Nullable Key stored(Value.Text value) {
        return TextColumn.storedKey(value, charset, input, TextColumn::utf8);
    }

    @Override
    public String family() {
        return type.definition() + " " + type.collation();
    }
}
