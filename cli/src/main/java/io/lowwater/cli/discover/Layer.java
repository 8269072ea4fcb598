package io.lowwater.cli.discover;

import io.lowwater.config.TableName;
import io.lowwater.dwd.source.ForeignKey;
import java.util.List;
import java.util.Optional;

/** The DWD layer that is planned for a source. */
record Layer(List<PlannedTable> tables, List<Layer.Join> joins) {
    /** A foreign key between two streams. */
    record Join(String name, PlannedTable parent, PlannedTable child, ForeignKey key) {}

    List<PlannedTable> streams() {
        return tables.stream().filter(table -> !table.isDimension).toList();
    }

    List<PlannedTable> dimensions() {
        return tables.stream().filter(table -> table.isDimension).toList();
    }

    Optional<PlannedTable> find(TableName name) {
        return tables.stream().filter(table -> table.source.name().equals(name)).findAny();
    }
}
