package io.lowwater.cli.input;

import io.lowwater.config.SettingsException;
import java.nio.charset.Charset;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that settle what a file leaves unclear. */
public final class InputOptions {
    /** The mark between a number's whole part and its fraction. */
    enum Decimal {
        POINT,
        COMMA
    }

    /** The order of a date's parts. */
    enum DateOrder {
        DMY,
        MDY,
        YMD
    }

    @Option(
            names = "--column",
            paramLabel = "FIELD=COLUMN",
            description = "A field's column, by name or by number from 1. With several files: lines.amount=price.")
    Map<String, String> columns = new LinkedHashMap<>();

    @Option(
            names = "--sensor-id",
            paramLabel = "TEXT",
            description = "The sensor of a file with no id column (default: the file's name).")
    @Nullable
    String sensorId;

    @Option(names = "--encoding", paramLabel = "NAME", description = "The file's encoding, such as GBK.")
    @Nullable
    Charset encoding;

    @Option(names = "--separator", paramLabel = "CHAR", description = "What separates cells; tab and space by name.")
    @Nullable
    String separator;

    @Option(names = "--decimal", paramLabel = "point|comma", description = "The decimal mark.")
    @Nullable
    Decimal decimal;

    @Option(names = "--date-order", paramLabel = "dmy|mdy|ymd", description = "How to read a date such as 01/02/2024.")
    @Nullable
    DateOrder dateOrder;

    /** Refuses a {@code --column} that is no field of any of these kinds. */
    public void check(Collection<Kind> kinds) {
        List<String> fields = kinds.stream()
                .flatMap(kind -> kind.fields().stream())
                .distinct()
                .toList();
        for (String key : columns.keySet()) {
            if (kinds.stream().noneMatch(kind -> kind.fields().contains(field(kind, key)))) {
                throw new SettingsException(
                        "--column names " + key + ", which is no field here; use " + String.join(", ", fields));
            }
        }
    }

    /** The columns that the user named for the kind's fields. */
    Map<String, String> columns(Kind kind) {
        Map<String, String> named = new HashMap<>();
        columns.forEach((key, column) -> {
            String field = field(kind, key);
            if (kind.fields().contains(field) && (key.contains(".") || !named.containsKey(field))) {
                named.put(field, column);
            }
        });
        return named;
    }

    @Nullable
    Character separator() {
        if (separator == null) {
            return null;
        }
        String text = Map.of("tab", "\t", "\\t", "\t", "space", " ").getOrDefault(separator, separator);
        if (text.length() != 1 || "\"\r\n".contains(text)) {
            throw new SettingsException("--separator takes one character other than a quote, or tab, or space");
        }
        return text.charAt(0);
    }

    private static String field(Kind kind, String key) {
        return (key.startsWith(kind + ".") ? key.substring(key.indexOf('.') + 1) : key).replace('-', '_');
    }
}
