package io.lowwater.orders.relations;

import io.lowwater.config.Settings;
import io.lowwater.config.SideColumns;
import io.lowwater.config.SideColumns.Typed;
import io.lowwater.orders.Join;
import io.lowwater.orders.dimensions.DimensionRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A table that the settings ask for.
 *
 * @param creation the statements that make it without its typed columns; none if a migration has
 * @param model the migrated table whose writers are to write this one too
 * @param relation the view of the join or the dimension that it belongs to
 */
record DwdTable(String name, List<String> creation, List<Typed> typed, String model, String relation) {
    static List<DwdTable> all(Settings settings) {
        List<DwdTable> tables = new ArrayList<>();
        for (Join join : Join.all(settings)) {
            tables.add(rows(join));
            tables.add(revisions(join));
        }
        settings.dwd().dimensions().forEach(dimension -> tables.add(of(new DimensionRows(dimension))));
        return tables;
    }

    /** A declared join's rows are laid out as those of the built-in joins, which V3__orders.sql describes. */
    private static DwdTable rows(Join join) {
        String name = join.rowsTable();
        List<Typed> typed = new ArrayList<>();
        List<String> columns = new ArrayList<>();
        List<String> indexes = new ArrayList<>(List.of("create index on " + name + " (due) where due is not null"));
        for (Join.Side side : join.sides()) {
            SideColumns own = side.columns();
            columns.add(side.keyColumn() + " bigint not null");
            columns.add(own.time() + " timestamptz");
            columns.add(own.id() + " text collate \"C\" not null");
            Optional.ofNullable(own.label()).ifPresent(label -> columns.add(label + " text"));
            Stream.of(own.quantity(), own.amount())
                    .filter(Objects::nonNull)
                    .forEach(number -> columns.add(number + " numeric"));
            columns.add(own.extra() + " jsonb");
            columns.add(side.versionColumn() + " bytea");
            for (Typed column : own.typed()) {
                if (column.field().equals(SideColumns.ORDER_ID)) {
                    columns.add(column.quoted() + " text collate \"C\"");
                } else {
                    typed.add(column);
                }
            }
            indexes.add("create index on " + name + " (" + own.time() + ")");
            indexes.add("create index on " + name + " (" + side.firstIdColumn() + ")");
        }
        indexes.add(0, """
                create table %s (due timestamptz, updated_at timestamptz not null default now(), order_id text collate "C" not null, %s,
                                 primary key (order_id, %s, partner_key, order_key))""".formatted(name, String.join(", ", columns), join.partnerIdColumn()));
        return new DwdTable(
                name,
                join.isDeclared() ? indexes : List.of(),
                typed,
                "order_detail_rows",
                join.settings().relation());
    }

    private static DwdTable revisions(Join join) {
        String name = join.revisionsTable();
        return new DwdTable(
                name,
                join.isDeclared()
                        ? List.of("create table " + name
                                + " (like order_detail_heads including all) with (fillfactor = 90)")
                        : List.of(),
                List.of(),
                "order_detail_heads",
                join.settings().relation());
    }

    private static DwdTable of(DimensionRows dimension) {
        String name = dimension.table();
        String table = """
                create table %s (row_key bigint not null, change_id bigint not null default current_change_id(),
                                 updated_at timestamptz not null default now(), row_deleted boolean not null, id text collate "C" not null,
                                 row_version bytea not null, primary key (id, row_key))""".formatted(name);
        return new DwdTable(
                name,
                List.of(table, "create index on " + name + " (change_id)"),
                dimension.columns(),
                "order_detail_rows",
                dimension.relation());
    }
}
