package io.lowwater.cli.discover;

import io.lowwater.dwd.source.ForeignKey;
import io.lowwater.dwd.source.SourceColumn;
import io.lowwater.dwd.source.SourceTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A source table, and the stream or dimension that it is to become. */
final class PlannedTable {
    final SourceTable source;
    final boolean isDimension;
    final List<SourceColumn> columns;
    final List<String> primaryKey;
    final List<ForeignKey> foreignKeys;

    /** The primary key or, for a dimension, the columns that a foreign key refers to. */
    final List<String> id;

    /** The typed columns by their names in Lowwater, in the table's order. */
    final Map<String, SourceColumn> typed = new LinkedHashMap<>();

    /** For each dimension's name, the column that holds its id. */
    final Map<String, String> lookups = new LinkedHashMap<>();

    /** For each dropped column, the reason. */
    final Map<String, DropReason> dropped = new LinkedHashMap<>();

    /** Sentences on what the settings could not express. */
    final List<String> notes = new ArrayList<>();

    String name = "";

    PlannedTable(SourceCatalog catalog, SourceTable source, boolean isDimension, List<String> id) {
        this.source = source;
        this.isDimension = isDimension;
        this.id = id;
        columns = catalog.columns(source);
        primaryKey = catalog.primaryKey(source);
        foreignKeys = catalog.foreignKeys(source);
    }

    /** Its section of the settings. */
    String prefix() {
        return (isDimension ? "dimensions." : "streams.") + name;
    }

    String qualified() {
        return SourceCatalog.qualified(source);
    }

    boolean isKey(String column) {
        return id.contains(column)
                || primaryKey.contains(column)
                || foreignKeys.stream().anyMatch(key -> key.columns().contains(column));
    }

    /** The names by which a join key or a lookup reads these columns. A setting takes a column that is called {@code id} for the whole id. */
    List<String> fields(List<String> columnNames) {
        return columnNames.stream()
                .map(column -> typed.entrySet().stream()
                        .filter(own -> own.getValue().name().equals(column))
                        .map(Map.Entry::getKey)
                        .findAny()
                        .orElse(column))
                .toList();
    }
}
