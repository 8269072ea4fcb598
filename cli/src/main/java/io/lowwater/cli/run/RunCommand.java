package io.lowwater.cli.run;

import io.lowwater.Job;
import io.lowwater.cli.catchup.CatchUp;
import io.lowwater.cli.changes.ChangeReport;
import io.lowwater.cli.export.CsvExport;
import io.lowwater.cli.export.Relation;
import io.lowwater.cli.input.InputFile;
import io.lowwater.cli.input.InputOptions;
import io.lowwater.cli.input.Kind;
import io.lowwater.cli.input.Source;
import io.lowwater.cli.input.Transfer;
import io.lowwater.cli.kafka.Sender;
import io.lowwater.cli.stack.LocalStack;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Range;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.config.Settings;
import io.lowwater.postgres.Database;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code lowwater run}. */
@Command(
        name = "run",
        description = "Sends files through a throw-away local stack, and prints the result as CSV.",
        footer = {
            "  lowwater run --readings examples/late-readings.csv",
            "  lowwater run --orders orders.csv --payments payments.csv --export dwd_payment_outer"
        })
public final class RunCommand extends Subcommand {
    private static final Duration NO_LIMIT = Duration.ofDays(365);

    private final Map<Kind, Path> files = new EnumMap<>(Kind.class);

    @Option(
            names = "--export",
            paramLabel = "RELATION",
            description =
                    "One of: ${COMPLETION-CANDIDATES}. Default: sensor_windows, or measure_windows if measures are declared, or without readings, dwd_order_detail.")
    private @Nullable Relation relation;

    @Mixin
    private InputOptions input;

    @Option(names = "--readings", paramLabel = "FILE", description = "Sensor readings; - is standard input.")
    void readings(Path file) {
        files.put(Kind.READINGS, file);
    }

    @Option(names = "--orders", paramLabel = "FILE", description = "Orders, or change data of all three tables.")
    void orders(Path file) {
        files.put(Kind.ORDERS, file);
    }

    @Option(names = "--lines", paramLabel = "FILE", description = "Order lines.")
    void lines(Path file) {
        files.put(Kind.LINES, file);
    }

    @Option(names = "--payments", paramLabel = "FILE", description = "Payments.")
    void payments(Path file) {
        files.put(Kind.PAYMENTS, file);
    }

    @Override
    public Integer call() throws Exception {
        require(!files.isEmpty(), "give at least one of --readings, --orders, --lines and --payments");
        Map<String, String> given = options.given(System.getenv());
        Settings wanted = Settings.of(given);
        input.check(files.keySet(), wanted);
        Set<Job> jobs = EnumSet.of(Job.RECONCILE);
        List<InputFile> inputs = new ArrayList<>();
        files.forEach((kind, file) -> {
            inputs.add(new InputFile(Source.file(file), kind, wanted, input, err()));
            jobs.add(kind == Kind.READINGS ? Job.SENSORS : Job.ORDERS);
        });
        try (Lifetime lifetime = new Lifetime()) {
            note("Starting Kafka, PostgreSQL and Flink");
            LocalStack stack = LocalStack.throwAway(lifetime, given);
            Settings settings = stack.settings();
            stack.run(jobs, 1);
            try (Sender sender = new Sender(settings.kafka(), settings.sourceTopics())) {
                for (InputFile records : inputs) {
                    try (records) {
                        note(new Transfer(sender, settings.orders(), true, err()).of(records));
                    }
                }
            }
            CatchUp.awaitWithProgress(settings, NO_LIMIT, err(), stack::check);
            Database.with(settings.postgres(), ChangeReport::unappliedChanges).ifPresent(this::note);
            Relation windows = settings.sensors().devices().declaresMeasures()
                    ? Relation.MEASURE_WINDOWS
                    : Relation.SENSOR_WINDOWS;
            Relation usual = jobs.contains(Job.SENSORS) ? windows : Relation.DWD_ORDER_DETAIL;
            CsvExport.print(settings.postgres(), Objects.requireNonNullElse(relation, usual), Range.ALL, out());
        }
        return 0;
    }
}
