package io.lowwater.dwd.audit;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamShape;
import io.lowwater.dwd.rows.NamedField;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.source.SourceColumn;
import io.lowwater.dwd.source.SourceTable;
import io.lowwater.dwd.source.ValueKind;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds a field that a stream's settings read and its source table lacks. A comparison would then blank that value in every row. */
record RequiredFields(DwdSettings dwd, StreamLayout layout, SourceTable table, List<SourceColumn> columns) {
    /** A sentence on the first such field, with its likely new name. */
    Optional<String> lacking(Connection connection, boolean hasPrimaryKey) throws SQLException {
        for (NamedField field : NamedField.allOf(layout)) {
            if (field.alternatives().stream().noneMatch(name -> columns.stream()
                            .anyMatch(column -> column.kind() != ValueKind.UNKNOWN && column.holds(name)))
                    && isNeeded(connection, field, hasPrimaryKey)) {
                return Optional.of(describe(field));
            }
        }
        return Optional.empty();
    }

    /** A standard field that nobody has named may never have been in use. An id of that kind is made from the primary key. */
    private boolean isNeeded(Connection connection, NamedField field, boolean hasPrimaryKey) throws SQLException {
        StreamColumn column = field.column();
        if (column == null || !field.isDefault()) {
            return true;
        }
        if (column.role() == Role.ID) {
            return !hasPrimaryKey
                    || !column.name().equals(layout.stream().declaration().idField());
        }
        return (column.role() == Role.TIME && dwd.needsTime(layout.stream()))
                || Sql.exists(
                        connection,
                        "select from " + layout.table() + " where " + RowTable.IS_LIVE + " and " + column.quoted()
                                + " is not null");
    }

    private String describe(NamedField field) {
        String start = "the source's table " + table.name();
        Optional<SourceColumn> unknown = columns.stream()
                .filter(column -> field.alternatives().contains(column.name()))
                .findAny();
        if (unknown.isPresent()) {
            return start + " has " + unknown.get().name() + " of the type "
                    + unknown.get().type() + ", which Lowwater cannot read there, but " + field.setting()
                    + " names it. Move it to " + layout.stream().prefix() + ".drop.";
        }
        Set<String> needed = dwd.neededFields(layout.stream());
        return start + " has no column " + String.join(" or ", field.alternatives()) + ". "
                + field.cure(columns.stream()
                        .map(SourceColumn::name)
                        .filter(name -> needed.stream().noneMatch(other -> StreamShape.isWithin(other, name)))
                        .toList());
    }
}
