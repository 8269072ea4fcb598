package io.lowwater.cli.input;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamSettings;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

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
        Set<String> keys = new HashSet<>();
        for (StreamColumn column : settings.dwd().columns(stream)) {
            if (column.isJoinKey() || (column.role() == StreamColumn.Role.ID && stream.hasCompositeId())) {
                keys.addAll(column.fields());
            }
        }
        stream.shape().lookups().values().forEach(fields -> keys.addAll(stream.inputFields(fields)));
        Map<String, Form> forms = new TreeMap<>();
        keys.forEach(key -> forms.put(key, Form.KEY));
        stream.typedColumns().forEach(column -> column.fields()
                .forEach(name -> forms.put(
                        name,
                        switch (column.type()) {
                            case TEXT -> keys.contains(name) ? Form.KEY : Form.AS_WRITTEN;
                            case BIGINT -> keys.contains(name) ? Form.KEY : Form.NUMBER;
                            case NUMERIC -> Form.NUMBER;
                            case TIMESTAMPTZ -> Form.TIME;
                            case DATE -> Form.DATE;
                            case BOOLEAN, JSONB -> Form.AS_WRITTEN;
                        })));
        kind.standardFields().forEach(field -> kind.inputNames(settings, field).forEach(forms::remove));
        return forms.entrySet().stream()
                .map(field -> new DeclaredField(field.getKey(), field.getValue()))
                .toList();
    }
}
