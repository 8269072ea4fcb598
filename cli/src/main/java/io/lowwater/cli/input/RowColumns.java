package io.lowwater.cli.input;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds each row's kind and columns. A table has the same columns throughout, but JSON objects may differ. */
final class RowColumns {
    /** The column that tells which stream a row of a mixed file belongs to. */
    static final String STREAM = "stream";

    private static final int MOST_SHAPES = 1000;

    private final ColumnFinder finder;
    private final @Nullable ColumnMap table;
    private final Map<Shape, ColumnMap> shapes = new HashMap<>();
    private final Map<Kind, Set<String>> otherFields = new LinkedHashMap<>();
    private boolean anyHasSensor;

    private record Shape(Kind kind, List<String> names) {}

    /** The table's columns are null for JSON. */
    RowColumns(ColumnFinder finder, @Nullable ColumnMap table) {
        this.finder = finder;
        this.table = table;
    }

    /** The finder of the row's own kind. */
    ColumnFinder finder(Row.Cells row) {
        Kind routed = routed(row);
        return routed == null ? finder : new ColumnFinder(routed, finder.settings(), finder.options());
    }

    ColumnMap of(Row.Cells row) {
        if (table != null && (finder.kind().isReadings() || !row.names().contains(STREAM))) {
            return table;
        }
        if (shapes.size() > MOST_SHAPES) {
            forgetShapes();
        }
        ColumnFinder own = finder(row);
        return shapes.computeIfAbsent(new Shape(own.kind(), row.names()), shape -> {
            Set<String> others = otherFields.computeIfAbsent(own.kind(), kind -> new HashSet<>());
            ColumnMap columns = own.inObject(row, others);
            for (int column = 0; column < row.names().size() && others.size() < MOST_SHAPES; column++) {
                if (!columns.uses(column)) {
                    others.add(row.names().get(column));
                }
            }
            anyHasSensor |= columns.has("sensor_id");
            return columns;
        });
    }

    /** Like {@link #of}, but an object whose fields are in doubt has none. Only that object is refused, in the second pass. */
    ColumnMap ifClear(Row.Cells row) {
        try {
            return of(row);
        } catch (Unclear e) {
            return new ColumnMap(Map.of());
        }
    }

    /** Finds every object's columns anew, with all that the objects so far have shown. */
    void forgetShapes() {
        shapes.clear();
    }

    /**
     * The sensor of a row that has no column for one, or nothing if such a row is a bad record. That is so among objects that
     * have an id, and where the user has said which field holds it.
     */
    String defaultSensor(Source source) {
        String given = finder.options().sensorId;
        boolean needsOwnId =
                table == null && finder.kind().isReadings() && (anyHasSensor || finder.isNamed("sensor_id"));
        return given != null ? given : needsOwnId ? "" : source.stem();
    }

    /** The kind that a row of a mixed file names for itself. */
    @Nullable
    Kind routed(Row.Cells row) {
        String word = finder.kind().isReadings() || finder.kind().stream().isDimension() ? "" : row.text(STREAM);
        if (word.isEmpty()) {
            return null;
        }
        String plural = word.equals("order-lines") ? "lines" : word + "s";
        return finder.settings().dwd().streams().stream()
                .map(stream -> new Kind(stream.declaration()))
                .filter(kind -> kind.name().equals(word) || kind.name().equals(plural))
                .findFirst()
                .orElse(null);
    }
}
