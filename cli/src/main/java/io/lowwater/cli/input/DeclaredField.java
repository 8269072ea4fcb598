package io.lowwater.cli.input;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A field beside the standard ones that a setting reads: a typed column, a join's key or a lookup. A file's column for it is found and
 * read by the same rules as theirs.
 */
record DeclaredField(String name, Form form) {
    /** Which of the file's notations applies to the values. */
    enum Form {
        KEY,
        NUMBER,
        TIME,
        DATE,
        AS_WRITTEN
    }

    static List<DeclaredField> of(Kind kind, Settings settings) {
        if (kind.isReadings()) {
            return List.of();
        }
        StreamSettings stream = settings.dwd().stream(kind.stream());
        Set<String> keys = Stream.concat(
                        settings.dwd().joins().stream()
                                .filter(JoinSettings::isDeclared)
                                .flatMap(join -> join.inputs().stream())
                                .filter(input -> input.stream().equals(stream.id()))
                                .map(JoinSettings.Input::key),
                        stream.shape().lookups().values().stream())
                .map(stream::inputField)
                .collect(Collectors.toSet());
        Map<String, Form> forms = new TreeMap<>();
        keys.forEach(key -> forms.put(key, Form.KEY));
        stream.shape()
                .columns()
                .forEach((name, type) -> forms.put(
                        name,
                        switch (type) {
                            case TEXT -> keys.contains(name) ? Form.KEY : Form.AS_WRITTEN;
                            case BIGINT -> keys.contains(name) ? Form.KEY : Form.NUMBER;
                            case NUMERIC -> Form.NUMBER;
                            case TIMESTAMPTZ -> Form.TIME;
                            case DATE -> Form.DATE;
                            case BOOLEAN, JSONB -> Form.AS_WRITTEN;
                        }));
        kind.standardFields().forEach(field -> forms.remove(stream.inputField(field)));
        return forms.entrySet().stream()
                .map(field -> new DeclaredField(field.getKey(), field.getValue()))
                .toList();
    }
}
