package io.lowwater.cli.show;

import io.lowwater.LowwaterException;
import io.lowwater.cli.export.CsvExport;
import io.lowwater.cli.support.Range;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.config.CalendarPeriod;
import io.lowwater.config.Measure;
import io.lowwater.config.Settings;
import io.lowwater.core.Times;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import io.lowwater.sensors.derived.AppliedSettings;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lowwater show}. */
@Command(
        name = "show",
        description =
                "Draws a sensor's band from minimum to maximum, with its corrections and alerts, and lists its windows.",
        footer = {
            "  lowwater show sensor_1 --measure humidity --windows 40",
            "  lowwater show freezer_3 --from 2026-01-01 --svg year.svg"
        })
public final class ShowCommand extends Subcommand {
    private static final int USUAL_WINDOWS = 20;
    private static final int MOST_WINDOWS = 200;
    private static final int LATE_SHOWN = 20;

    @Parameters(paramLabel = "SENSOR", description = "The sensor's id.")
    private String sensor;

    @Option(
            names = "--windows",
            paramLabel = "N",
            description = "How many of the latest windows (default: 20, or with --from, the whole range).")
    private @Nullable Integer count;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            description = "The start of a range. A long one is drawn from the rollups.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "TIME", description = "The time to stop before.")
    private @Nullable String to;

    @Option(names = "--svg", paramLabel = "FILE", description = "Also writes the picture as SVG.")
    private @Nullable Path svg;

    @Option(
            names = "--measure",
            paramLabel = "NAME",
            description = "Which (default: the temperature, or else the sensor's first).")
    private @Nullable String measure;

    @Override
    public Integer call() {
        int windows = Objects.requireNonNullElse(count, USUAL_WINDOWS);
        require(windows >= 1 && windows <= MOST_WINDOWS, "--windows takes 1 to " + MOST_WINDOWS);
        Settings settings = options.load();
        Range range = range(from, to, settings);
        return Database.with(settings.postgres(), connection -> {
            // Compiling these short queries would take longer than running them.
            Sql.update(connection, "set jit = off");
            List<String> measures = recentMeasures(connection);
            String shown = Objects.requireNonNullElse(
                    measure,
                    measures.isEmpty() || measures.contains(Measure.TEMPERATURE)
                            ? Measure.TEMPERATURE
                            : measures.get(0));
            History history = new History(connection, sensor, shown);
            List<CalendarPeriod> periods = AppliedSettings.read(connection).rollups();
            Optional<Picture> found = from != null && count == null
                    ? history.whole(range, periods, settings.timeZone())
                    : history.latest(range, windows, settings.timeZone());
            if (found.isEmpty()) {
                throw new LowwaterException(whyNothing(connection, shown, measures, !periods.isEmpty())
                        + refusals(connection).map(why -> ". " + why).orElse(""));
            }
            Picture picture = found.get();
            Drawing.save(picture, svg);
            if (measure == null && measures.size() > 1) {
                out().println("This sensor has the measures " + String.join(", ", measures)
                        + "; choose one with --measure.");
            }
            Drawing.printChart(picture, out());
            Drawing.printAlerts(picture, out());
            printBands(picture);
            printLate(connection, shown, picture);
            printWithdrawals(connection, shown, new Range(picture.start(), range.to()));
            refusals(connection).ifPresent(why -> out().println("\n" + Text.safe(why)));
            return 0;
        });
    }

    private void printBands(Picture picture) {
        if (picture.bands().size() > MOST_WINDOWS) {
            out().println("The chart has " + Text.count(picture.bands().size(), "band")
                    + "; `lowwater export` prints the figures.");
            return;
        }
        Table table = new Table(
                picture.unit().equals("window") ? "window_start" : "start",
                "min",
                "min_at",
                "max",
                "mean",
                "readings",
                "status");
        for (Picture.Band band : picture.bands()) {
            table.row(
                    Times.iso(band.start()),
                    CsvExport.number(band.min()),
                    Times.iso(band.minAt()),
                    CsvExport.number(band.max()),
                    String.format(Locale.ROOT, "%.2f", band.mean()),
                    band.readings(),
                    (band.status() + (band.late() > 0 ? " * " + band.late() + " late" : "")).strip());
        }
        table.print(out());
    }

    /** The measures among the sensor's latest windows. */
    private List<String> recentMeasures(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                "select measure from sensor_measures where sensor_id = ? order by 1",
                row -> row.getString(1),
                sensor);
    }

    private String whyNothing(Connection connection, String shown, List<String> measures, boolean hasRollups)
            throws SQLException {
        if (measures.contains(shown)) {
            return sensor + " has no window of " + shown + " in this range";
        }
        if (!measures.isEmpty()) {
            return sensor + " has no window of " + shown + "; it has " + String.join(", ", measures);
        }
        List<String> rolledUp = !hasRollups
                ? List.of()
                : Sql.list(
                        connection,
                        "select distinct measure from sensor_rollups where sensor_id = ? order by 1",
                        row -> row.getString(1),
                        sensor);
        if (!rolledUp.isEmpty()) {
            return "the windows of " + sensor + " are pruned; give --from for its rollups, and as --measure one of "
                    + String.join(", ", rolledUp);
        }
        List<String> some = Sql.list(
                connection,
                "select distinct sensor_id from sensor_measures order by 1 limit 5",
                row -> row.getString(1));
        return "no window of " + sensor + " is stored"
                + (some.isEmpty()
                        ? ", nor of any other sensor"
                        : "; there are, for example, " + String.join(", ", some));
    }

    /** Says how many of the sensor's records are dead letters, and why the newest is. One without a readable id goes by its Kafka key. */
    private Optional<String> refusals(Connection connection) throws SQLException {
        return Sql.list(
                        connection,
                        """
        select count(*) over (), reason, detail from dead_letters
        where topic = any (?) and coalesce(record_id = ?, kafka_key = convert_to(?, 'UTF8'))
        order by refused_at desc, kafka_offset desc limit 1""",
                        row -> "dead_letters has " + Text.count(row.getLong(1), "record") + " of it, the newest as "
                                + row.getString(2) + ": " + row.getString(3),
                        options.load().readingTopics().toArray(String[]::new),
                        sensor,
                        sensor)
                .stream()
                .findFirst();
    }

    private void printLate(Connection connection, String shown, Picture picture) throws SQLException {
        Table table = new Table("ts", shown, "arrived_at");
        long[] all = {0};
        Sql.each(
                connection,
                """
                select to_millis(ts), value, to_millis(arrived_at), count(*) over ()
                from late_readings, lateral (select case when ? = 'temperature' then temperature else (other_measures ->> ?)::float8 end as value) v
                where sensor_id = ? and ts >= from_millis(?) and ts < from_millis(?) and value is not null
                order by ts desc limit ?""",
                row -> {
                    table.row(Times.iso(row.getLong(1)), CsvExport.number(row.getDouble(2)), Times.iso(row.getLong(3)));
                    all[0] = row.getLong(4);
                },
                shown,
                shown,
                sensor,
                picture.start(),
                picture.end(),
                LATE_SHOWN);
        if (all[0] > 0) {
            out().println();
            out().println(Text.count(all[0], "late reading") + (all[0] > LATE_SHOWN ? ", of which the newest:" : ":"));
            table.print(out());
        }
    }

    private void printWithdrawals(Connection connection, String shown, Range range) throws SQLException {
        Sql.each(
                connection,
                """
                select to_millis(from_time), to_millis(to_time), reason from withdrawals
                where sensor_id = ? and coalesce(measure, ?) = ? and to_time > from_millis(?) and from_time < from_millis(?)
                and undone_at is null order by from_time""",
                row -> out().println("\n"
                        + Text.oneLine("Withdrawn from " + Times.iso(row.getLong(1)) + " up to "
                                + Times.iso(row.getLong(2)) + ": " + row.getString(3))),
                sensor,
                shown,
                shown,
                range.from(),
                range.to());
    }
}
