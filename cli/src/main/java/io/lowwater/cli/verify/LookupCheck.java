package io.lowwater.cli.verify;

import io.lowwater.config.ColumnType;
import io.lowwater.config.Lookup;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.core.Limits;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.RowFields;
import io.lowwater.dwd.rows.RowReader;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.format.JsonValue;
import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Works out one lookup of a wide view without the view's SQL: it reads each stored row back into its fields, and takes the dimension's id
 * from those.
 *
 * @param table the temporary table that gets each row's primary key and the id
 */
record LookupCheck(Connection connection, Settings settings, Lookup lookup, String table) {
    private record Found(Row row, String id) {}

    /** Fills the table, and returns the joins that add the dimension's row under the lookup's alias. */
    String joinClause() throws SQLException {
        StreamLayout from = StreamLayout.of(settings.dwd(), lookup.from());
        Staging<Found> ids = new Staging<>(
                connection,
                table,
                "first_id text collate \"C\", row_key text collate \"C\", source_table text collate \"C\", id text collate \"C\"",
                (found, out) -> out.text(found.row.values().firstId())
                        .text(found.row.key())
                        .text(found.row.table())
                        .text(found.id));
        RowTable rows = new RowTable(from);
        for (List<Row> page = rows.page(connection, List.of(), RowTable.IS_LIVE, Map.of());
                !page.isEmpty();
                page = rows.page(connection, RowTable.cursor(page.get(page.size() - 1)), RowTable.IS_LIVE, Map.of())) {
            page.forEach(row -> idIn(from, row)
                    .ifPresent(id -> ids.add(new Found(row, id), row.place().position(), false)));
        }
        ids.finish();
        String dimension = StreamLayout.of(settings.dwd(), lookup.dimension()).table();
        List<String> fields = lookup.from().inputFields(lookup.fields());
        if (from.columns().stream()
                .anyMatch(column -> column.type() == ColumnType.TEXT
                        && column.role() != Role.ID
                        && !column.isJoinKey()
                        && !Collections.disjoint(column.fields(), fields))) {
            // A column of text may hold what was sent as a number.
            Sql.update(
                    connection,
                    "update %s t set id = split_part(id, '.', 1) where id ~ '^-?[0-9]+[.]0+$' and not exists (select from %s d where d.id = t.id)"
                            .formatted(table, dimension));
        }
        return """
                 left join %1$s on (%1$s.first_id, %1$s.row_key, %1$s.source_table) = (%2$s.%3$s, %2$s.row_key, %2$s.source_table)
                 left join (select distinct on (id) * from %4$s where %5$s
                            order by id, kafka_timestamp desc, kafka_partition desc, kafka_offset desc, record_index desc, row_key desc) %6$s on %6$s.id = %1$s.id
                """.formatted(
                        table, lookup.fromAlias(), from.firstIdColumn(), dimension, RowTable.IS_LIVE, lookup.alias());
    }

    private Optional<String> idIn(StreamLayout from, Row row) {
        JsonValue fields = new RowFields(from).of(row.values());
        for (String name : lookup.fields()) {
            int idCell = from.stream().declaration().ids().indexOf(name);
            JsonValue value = idCell >= 0
                    ? JsonValue.ofString("", Objects.requireNonNull(row.values().cells()[idCell]))
                    : RowReader.find(from.stream().inputFields(name), fields);
            if (!value.isNull() && value.text().indexOf(0) < 0) {
                String text = value.isNumber() && Limits.isNumber(value.text())
                        ? new BigDecimal(value.text()).stripTrailingZeros().toPlainString()
                        : value.text();
                return Optional.of(from.stream().ignoresPadding() ? text.replaceFirst("(?<! ) +$", "") : text);
            }
        }
        return Optional.empty();
    }
}
