package io.lowwater.cli.verify;

import io.lowwater.cli.verify.scripts.Scripts;
import io.lowwater.config.Settings;
import io.lowwater.config.SideColumns;
import io.lowwater.config.StreamId;
import io.lowwater.config.StreamSettings;
import io.lowwater.orders.Join;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the records of one join that other settings stored, and that a repair would delete or take a value from. They are spared whole. */
record SparedRecords(Connection connection, Settings settings, EarlierSettings earlier, Findings findings, Join join) {
    /** It needs the tables of join.sql, and makes those of lost-records.sql. */
    void spare() throws SQLException {
        String name = join.name();
        List<String> streams =
                join.sides().stream().map(side -> side.stream().word()).toList();
        Sql.update(
                connection,
                "create temporary table " + name
                        + "_fields (stream text, subject text, label text, quantity text, amount text, may_leave text[])");
        for (Join.Side side : join.sides()) {
            describeFields(side);
        }
        Map<String, Object> values = JoinCheck.names(join);
        values.putAll(Map.of(
                "has_earlier", earlier.covers(streams),
                "is_earlier", EarlierSettings.coversCondition("s", "f.subject"),
                "spares", earlier.spares()));
        Scripts.run(connection, "lost-records.sql", values);
        if (Sql.exists(connection, "select from " + name + "_records where is_earlier and pending")) {
            earlier.markNotYetCompared(streams);
        }
        findings.losses(connection, join.outerView(), name + "_spared");
    }

    /**
     * Stores the names of the side's standard columns, and the fields that may leave its other fields without a loss. Those are the ones
     * that move to a column, and the ones that {@code drop} asks to remove.
     */
    private void describeFields(Join.Side side) throws SQLException {
        StreamSettings stream = side.source();
        StreamId id = stream.id();
        SideColumns columns = side.columns();
        String[] mayLeave = Stream.concat(settings.dwd().neededFields(stream).stream(), stream.shape().drop().stream())
                .flatMap(path -> Stream.of(path, path.replaceFirst("[.\\[].*", "")))
                .toArray(String[]::new);
        Sql.update(
                connection,
                "insert into " + join.name() + "_fields values (?, ?, ?, ?, ?, array(select lower(unnest(?::text[]))))",
                StagedRecords.tag(side),
                id.word(),
                unlessDropped(stream, id.labelField(), columns.label()),
                unlessDropped(stream, id.quantityField(), columns.quantity()),
                unlessDropped(stream, id.amountField(), columns.amount()),
                mayLeave);
    }

    private static @Nullable String unlessDropped(
            StreamSettings stream, @Nullable String field, @Nullable String column) {
        return field == null || stream.shape().drops(stream.inputField(field)) ? null : column;
    }
}
