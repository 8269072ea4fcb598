package io.lowwater.cli.traffic;

import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.cli.kafka.Sender;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Progress;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.core.Pause;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lowwater generate}. */
@Command(
        name = "generate",
        description = "Sends seeded, realistic readings and orders, as they would arrive.",
        showDefaultValues = true,
        footer = {
            "  lowwater generate --rate 1000 --late 0.05 --duration 10min",
            "  lowwater generate --from 2024-05-01 --duration 1d --rate 10 --order-rate 0"
        })
public final class GenerateCommand extends Subcommand {
    private static final long TICK_MILLIS = 20;
    private static final double HIGHEST_RATE = 1e7;

    @Option(names = "--rate", paramLabel = "N", description = "Readings a second.")
    private double rate = 100;

    @Option(names = "--sensors", paramLabel = "N", description = "Sensors that they come from.")
    private int sensors = 10;

    @Option(names = "--order-rate", paramLabel = "N", description = "Orders a second, with lines and payments.")
    private double orderRate = 5;

    @Option(
            names = "--duration",
            paramLabel = "DURATION",
            converter = DurationConverter.class,
            defaultValue = "1min",
            description = "The stretch of time to cover.")
    private Duration duration = Duration.ZERO;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            description = "When it starts, instead of now. What lies in the past is sent at once.")
    private @Nullable String from;

    @Option(
            names = "--disorder",
            paramLabel = "DURATION",
            converter = DurationConverter.class,
            defaultValue = "3s",
            description = "The most that an ordinary record is delayed.")
    private Duration disorder = Duration.ZERO;

    @Option(names = "--late", paramLabel = "SHARE", description = "The share of late records, from 0 to 1.")
    private double late = 0.01;

    @Option(
            names = "--late-by",
            paramLabel = "DURATION",
            converter = DurationConverter.class,
            defaultValue = "2min",
            description = "A late record is delayed by this, up to twice this.")
    private Duration lateBy = Duration.ZERO;

    @Option(names = "--seed", paramLabel = "N", description = "The same seed and start give the same records.")
    private long seed = 1;

    @Option(names = "--dry-run", description = "Prints the records at once, and sends nothing.")
    private boolean dryRun;

    private long sent;

    @Override
    public Integer call() {
        require(rate >= 0 && rate <= HIGHEST_RATE, "--rate takes 0 to 10,000,000");
        require(orderRate >= 0 && orderRate <= HIGHEST_RATE, "--order-rate takes 0 to 10,000,000");
        require(sensors >= 1, "--sensors takes 1 or more");
        require(late >= 0 && late <= 1, "--late takes a share from 0 to 1");
        Settings settings = options.load();
        long start = from == null ? System.currentTimeMillis() : time("--from", from, settings);
        long end = start + duration.toMillis();
        Traffic.Shape shape = new Traffic.Shape(sensors, rate, orderRate, disorder, late, lateBy);
        Traffic traffic = new Traffic(settings, shape, seed, start);
        try (Sender sender = dryRun ? null : new Sender(settings.kafka(), settings.sourceTopics());
                Progress progress = Progress.ofCount(err(), "Records", Progress.UNKNOWN)) {
            Consumer<Outgoing> target = sender == null ? this::print : sender;
            Consumer<Outgoing> counting = target.andThen(message -> sent++);
            for (long clock = start; clock < end; ) {
                clock = Math.min(end, clock + TICK_MILLIS);
                if (!dryRun) {
                    Pause.of(Duration.ofMillis(clock - System.currentTimeMillis()));
                }
                traffic.until(clock, counting);
                progress.update(sent);
            }
            traffic.finish(counting);
        }
        note((dryRun ? "Printed " : "Sent ") + Text.count(sent, "record"));
        return 0;
    }
}
