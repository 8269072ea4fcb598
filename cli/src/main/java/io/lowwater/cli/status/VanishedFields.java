package io.lowwater.cli.status;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.core.Times;
import io.lowwater.dwd.rows.NamedField;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.format.JsonValue;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Finds the fields that one stream's settings name, that its records used to have, and that the newest ones lack, as after a column was renamed. */
final class VanishedFields {
    /** A plain record may leave out any optional field, so this many in a row must lack one, and have another in its place. */
    private static final int FEWEST_PLAIN_RECORDS = 20;

    private static final int MOST_FIELDS = 10_000;

    private final StreamLayout layout;
    private final Set<String> neededFields;
    private final List<NamedField> named;
    private final List<Long> timestamps = new ArrayList<>();
    private final Map<NamedField, Long> lastWith = new HashMap<>();
    private final Map<String, Long> firstWith = new HashMap<>();

    /** The fields of the newest row. */
    private List<String> newest = List.of();

    private long newestTimestamp = Times.NONE;

    VanishedFields(DwdSettings dwd, StreamLayout layout) {
        this.layout = layout;
        neededFields = dwd.neededFields(layout.stream());
        named = NamedField.allOf(layout);
    }

    /** Takes a row that has all its columns, and its Kafka timestamp. Of a partition's rows, the later comes later. */
    void add(JsonValue row, long timestamp) {
        timestamps.add(timestamp);
        if (timestamp >= newestTimestamp) {
            newestTimestamp = timestamp;
            newest = row.members().stream().map(JsonValue::name).toList();
        }
        // A null or a text may well stand where a path leads on.
        named.stream()
                .filter(field -> field.alternatives().stream()
                        .anyMatch(name -> !row.find(name).isAbsent()
                                || !row.get(name.replaceFirst("[.\\[].*", "")).isAbsent()))
                .forEach(field -> lastWith.merge(field, timestamp, Math::max));
        if (firstWith.size() < MOST_FIELDS) {
            row.members().forEach(member -> firstWith.merge(member.name(), timestamp, Math::min));
        }
    }

    /** One sentence, with the likely new name, for each such field. */
    List<String> problems(Connection connection) throws SQLException {
        List<String> problems = new ArrayList<>();
        for (NamedField field : named) {
            long last = lastWith.getOrDefault(field, Times.NONE);
            long lacking =
                    timestamps.stream().filter(timestamp -> timestamp > last).count();
            if (lacking < (layout.stream().isChangeData() ? 1 : FEWEST_PLAIN_RECORDS)) {
                continue;
            }
            Optional<List<String>> earlierFields =
                    last == Times.NONE ? otherFieldsOfARowWith(connection, field) : Optional.of(List.of());
            List<String> newcomers = newest.stream()
                    .filter(name -> !neededFields.contains(name)
                            && !layout.stream().shape().drops(name)
                            && firstWith.getOrDefault(name, Long.MAX_VALUE) > last
                            && !earlierFields.orElse(List.of()).contains(name))
                    .toList();
            if (earlierFields.isPresent()
                    && (!newcomers.isEmpty() || (layout.stream().isChangeData() && !field.isDefault()))) {
                problems.add("The newest records of " + layout.stream().relation() + " no longer have the field "
                        + String.join(" or ", field.alternatives()) + ", which " + field.setting() + " names. "
                        + field.cure(newcomers));
            }
        }
        return problems;
    }

    /** Where no sampled message has the field, a stored row may still show that it was in use. An id may have been made from the primary key instead. */
    private Optional<List<String>> otherFieldsOfARowWith(Connection connection, NamedField field) throws SQLException {
        StreamColumn column = field.column();
        return column == null || column.role() == Role.ID || column.isJoinKey()
                ? Optional.empty()
                : Sql.list(
                                connection,
                                "select array(select jsonb_object_keys(extra)) from " + Sql.sample(layout.table(), "r")
                                        + " where " + RowTable.IS_LIVE + " and " + column.quoted()
                                        + " is not null order by updated_at desc limit 1",
                                row -> Objects.requireNonNull(Sql.textsOrNull(row, 1)))
                        .stream()
                        .findAny();
    }
}
