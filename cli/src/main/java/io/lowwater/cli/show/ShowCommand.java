package io.lowwater.cli.show;

import io.lowwater.LowwaterException;
import io.lowwater.cli.export.CsvExport;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Chart;
import io.lowwater.cli.term.Table;
import io.lowwater.cli.term.Text;
import io.lowwater.core.Times;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lowwater show}. */
@Command(
        name = "show",
        description = "Shows a sensor's latest windows as a chart and a table, with the late readings among them.",
        footer = "  lowwater show sensor_1 --windows 40")
public final class ShowCommand extends Subcommand {
    private static final int MOST_WINDOWS = 200;
    private static final int LATE_SHOWN = 20;

    @Parameters(paramLabel = "SENSOR", description = "The sensor's id.")
    private String sensor;

    @Option(names = "--windows", paramLabel = "N", description = "How many (default: ${DEFAULT-VALUE}).")
    private int count = 20;

    private record Window(
            long start, double min, long minAt, double max, double mean, long readings, long late, String status) {}

    @Override
    public Integer call() {
        require(count >= 1 && count <= MOST_WINDOWS, "--windows takes 1 to " + MOST_WINDOWS);
        return Database.with(options.load().postgres(), connection -> {
            List<Window> windows = windows(connection);
            out().println("Minimum of " + Text.safe(sensor) + "; * marks a window that late readings corrected");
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
            printLate(connection, windows.get(0).start());
            refusals(connection).ifPresent(why -> out().println("\n" + Text.safe(why)));
            return 0;
        });
    }

    private List<Window> windows(Connection connection) throws SQLException {
        List<Window> windows = Sql.list(
                connection,
                """
                select to_millis(window_start), min_temperature, to_millis(min_at), max_temperature, avg_temperature,
                       readings, reconciled_readings, status
                from (select * from sensor_windows where sensor_id = ? order by window_start desc limit ?) latest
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
                count);
        if (windows.isEmpty()) {
            List<String> some =
                    Sql.list(connection, "select sensor_id from sensor_latest limit 5", row -> row.getString(1));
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

    private void printLate(Connection connection, long from) throws SQLException {
        Table table = new Table("ts", "temperature", "arrived_at");
        long[] all = {0};
        Sql.each(
                connection,
                """
                select to_millis(ts), temperature, to_millis(arrived_at), count(*) over ()
                from late_readings where sensor_id = ? and ts >= from_millis(?) order by ts desc limit ?""",
                row -> {
                    table.row(Times.iso(row.getLong(1)), CsvExport.number(row.getDouble(2)), Times.iso(row.getLong(3)));
                    all[0] = row.getLong(4);
                },
                sensor,
                from,
                LATE_SHOWN);
        if (all[0] > 0) {
            out().println();
            out().println(Text.count(all[0], "late reading") + (all[0] > LATE_SHOWN ? ", of which the newest:" : ":"));
            table.print(out());
        }
    }
}
