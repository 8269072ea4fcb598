package io.lowwater.cli.show;

import io.lowwater.LowwaterException;
import io.lowwater.cli.export.CsvExport;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Chart;
import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Measure;
import io.lowwater.core.Times;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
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
        description = "Shows a sensor's latest windows as a chart and a table, with the late readings among them.",
        footer = "  lowwater show sensor_1 --measure humidity --windows 40")
public final class ShowCommand extends Subcommand {
    private static final int MOST_WINDOWS = 200;
    private static final int LATE_SHOWN = 20;

    @Parameters(paramLabel = "SENSOR", description = "The sensor's id.")
    private String sensor;

    @Option(names = "--windows", paramLabel = "N", description = "How many (default: ${DEFAULT-VALUE}).")
    private int count = 20;

    @Option(
            names = "--measure",
            paramLabel = "NAME",
            description = "Which (default: the temperature, or else the sensor's first).")
    private @Nullable String measure;

    private record Window(
            long start, double min, long minAt, double max, double mean, long readings, long late, String status) {}

    @Override
    public Integer call() {
        require(count >= 1 && count <= MOST_WINDOWS, "--windows takes 1 to " + MOST_WINDOWS);
        return Database.with(options.load().postgres(), connection -> {
            List<String> measures = recentMeasures(connection);
            String shown = Objects.requireNonNullElse(
                    measure,
                    measures.isEmpty() || measures.contains(Measure.TEMPERATURE)
                            ? Measure.TEMPERATURE
                            : measures.get(0));
            List<Window> windows = windows(connection, shown, measures);
            boolean isOnlyTemperature = measures.equals(List.of(Measure.TEMPERATURE));
            out().println(Text.safe("Minimum " + (isOnlyTemperature ? "" : shown + " ") + "of " + sensor
                    + "; * marks a window that late readings corrected"));
            if (measures.size() > 1) {
                out().println("--measure takes " + String.join(", ", measures));
            }
            out().println();
            Chart.lines(windows.stream()
                            .map(window -> new Chart.Point(window.min(), window.late() > 0 ? '*' : 'o'))
                            .toList())
                    .forEach(out()::println);
            out().println();
            Table table = new Table("window_start", "min", "min_at", "max", "mean", "readings", "status");
            for (Window window : windows) {
                table.row(
                        Times.iso(window.start()),
                        CsvExport.number(window.min()),
                        Times.iso(window.minAt()),
                        CsvExport.number(window.max()),
                        String.format(Locale.ROOT, "%.2f", window.mean()),
                        window.readings(),
                        window.status() + (window.late() > 0 ? " * " + window.late() + " late" : ""));
            }
            table.print(out());
            printLate(connection, shown, windows.get(0).start());
            printWithdrawals(connection, shown, windows.get(0).start());
            refusals(connection).ifPresent(why -> out().println("\n" + Text.safe(why)));
            return 0;
        });
    }

    /** The measures among the sensor's latest windows. */
    private List<String> recentMeasures(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                "select measure from sensor_measures where sensor_id = ? order by 1",
                row -> row.getString(1),
                sensor);
    }

    private List<Window> windows(Connection connection, String shown, List<String> measures) throws SQLException {
        List<Window> windows = Sql.list(
                connection,
                """
                select to_millis(window_start), min_value, to_millis(min_at), max_value, avg_value,
                       readings, reconciled_readings, status
                from (select * from measure_windows where sensor_id = ? and measure = ? order by window_start desc limit ?) latest
                order by window_start""",
                row -> new Window(
                        row.getLong(1),
                        row.getDouble(2),
                        row.getLong(3),
                        row.getDouble(4),
                        row.getDouble(5),
                        row.getLong(6),
                        row.getLong(7),
                        row.getString(8)),
                sensor,
                shown,
                count);
        if (windows.isEmpty() && !measures.isEmpty()) {
            throw new LowwaterException(
                    sensor + " has no window of " + shown + "; it has " + String.join(", ", measures)
                            + refusals(connection).map(why -> ". " + why).orElse(""));
        }
        if (windows.isEmpty()) {
            List<String> some = Sql.list(
                    connection,
                    "select distinct sensor_id from sensor_measures order by 1 limit 5",
                    row -> row.getString(1));
            throw new LowwaterException("no window of " + sensor + " is stored"
                    + (some.isEmpty()
                            ? ", nor of any other sensor"
                            : "; there are, for example, " + String.join(", ", some))
                    + refusals(connection).map(why -> ". " + why).orElse(""));
        }
        return windows;
    }

    /** Says how many of the sensor's records are dead letters, and why the newest is. One without a readable id goes by its Kafka key. */
    private Optional<String> refusals(Connection connection) throws SQLException {
        return Sql.list(
                        connection,
                        """
        select count(*) over (), reason, detail from dead_letters
        where topic = ? and coalesce(record_id = ?, kafka_key = convert_to(?, 'UTF8'))
        order by refused_at desc, kafka_offset desc limit 1""",
                        row -> "dead_letters has " + Text.count(row.getLong(1), "record") + " of it, the newest as "
                                + row.getString(2) + ": " + row.getString(3),
                        options.load().sensors().topic(),
                        sensor,
                        sensor)
                .stream()
                .findFirst();
    }

    private void printLate(Connection connection, String shown, long from) throws SQLException {
        Table table = new Table("ts", shown, "arrived_at");
        long[] all = {0};
        Sql.each(
                connection,
                """
                select to_millis(ts), value, to_millis(arrived_at), count(*) over ()
                from late_readings, lateral (select case when ? = 'temperature' then temperature else (other_measures ->> ?)::float8 end as value) v
                where sensor_id = ? and ts >= from_millis(?) and value is not null
                order by ts desc limit ?""",
                row -> {
                    table.row(Times.iso(row.getLong(1)), CsvExport.number(row.getDouble(2)), Times.iso(row.getLong(3)));
                    all[0] = row.getLong(4);
                },
                shown,
                shown,
                sensor,
                from,
                LATE_SHOWN);
        if (all[0] > 0) {
            out().println();
            out().println(Text.count(all[0], "late reading") + (all[0] > LATE_SHOWN ? ", of which the newest:" : ":"));
            table.print(out());
        }
    }

    private void printWithdrawals(Connection connection, String shown, long from) throws SQLException {
        Sql.each(
                connection,
                """
                select to_millis(from_time), to_millis(to_time), reason from withdrawals
                where sensor_id = ? and coalesce(measure, ?) = ? and to_time > from_millis(?) and undone_at is null order by from_time""",
                row -> out().println("\n"
                        + Text.oneLine("Withdrawn from " + Times.iso(row.getLong(1)) + " up to "
                                + Times.iso(row.getLong(2)) + ": " + row.getString(3))),
                sensor,
                shown,
                shown,
                from);
    }
}
