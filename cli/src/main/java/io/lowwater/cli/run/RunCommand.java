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
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.postgres.Database;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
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

    @Option(
            names = "--stream",
            paramLabel = "NAME=FILE",
            description = "Records of a source of readings, a declared stream or a dimension. May be repeated.")
    private Map<String, Path> declared = new LinkedHashMap<>();

    private final Map<String, Path> builtIn = new LinkedHashMap<>();

    @Option(
            names = "--export",
            paramLabel = "RELATION",
            description =
                    "Any that `export` takes. Default: sensor_windows, or measure_windows if measures are declared, or without readings, the first join of a declared stream among the files, or else the first join.")
    private @Nullable String relation;

    @Mixin
    private InputOptions input;

    @Option(names = "--readings", paramLabel = "FILE", description = "Sensor readings; - is standard input.")
    void readings(Path file) {
        builtIn.put("readings", file);
    }

    @Option(names = "--orders", paramLabel = "FILE", description = "Orders, or change data of all tables.")
    void orders(Path file) {
        builtIn.put("orders", file);
    }

    @Option(names = "--lines", paramLabel = "FILE", description = "Order lines.")
    void lines(Path file) {
        builtIn.put("lines", file);
    }

    @Option(names = "--payments", paramLabel = "FILE", description = "Payments.")
    void payments(Path file) {
        builtIn.put("payments", file);
    }

    @Override
    public Integer call() throws Exception {
        require(
                !builtIn.isEmpty() || !declared.isEmpty(),
                "give at least one of --readings, --orders, --lines, --payments and --stream");
        Map<String, String> given = options.given(System.getenv());
        Settings wanted = Settings.of(given);
        Map<Kind, Path> files = new LinkedHashMap<>();
        Stream.of(builtIn, declared)
                .forEach(some -> some.forEach((name, file) -> files.put(Kind.named(name, wanted), file)));
        input.check(files.keySet(), wanted);
        Relation exported = Relation.named(relation != null ? relation : usualRelation(wanted, files.keySet()), wanted);
        Set<Job> jobs = EnumSet.of(Job.RECONCILE);
        jobs.retainAll(Job.enabled(wanted));
        List<InputFile> inputs = new ArrayList<>();
        files.forEach((kind, file) -> {
            inputs.add(new InputFile(Source.file(file), kind, wanted, input, err()));
            jobs.add(kind.isReadings() ? Job.SENSORS : Job.ORDERS);
        });
        try (Lifetime lifetime = new Lifetime()) {
            note("Starting Kafka, PostgreSQL and Flink");
            LocalStack stack = LocalStack.throwAway(lifetime, given);
            Settings settings = stack.settings();
            stack.run(jobs, 1);
            try (Sender sender = new Sender(settings.kafka(), settings.sourceTopics())) {
                for (InputFile records : inputs) {
                    try (records) {
                        note(new Transfer(sender, settings.dwd(), true, err()).of(records));
                    }
                }
            }
            CatchUp.awaitWithProgress(settings, NO_LIMIT, err(), stack::check);
            Database.with(settings.postgres(), ChangeReport::unappliedChanges).ifPresent(this::note);
            CsvExport.print(settings.postgres(), exported, Range.ALL, out());
        }
        return 0;
    }

    private static String usualRelation(Settings settings, Set<Kind> kinds) {
        if (kinds.stream().anyMatch(Kind::isReadings)) {
            return settings.sensors().devices().declaresMeasures() ? "measure_windows" : "sensor_windows";
        }
        List<StreamDeclaration> streams = kinds.stream().map(Kind::stream).toList();
        List<StreamDeclaration> declaredStreams = streams.stream()
                .filter(stream -> !stream.isBuiltIn() && !stream.isDimension())
                .toList();
        return settings.dwd().joins().stream()
                .filter(join -> declaredStreams.isEmpty()
                        || declaredStreams.stream().anyMatch(stream -> join.takes(stream.name())))
                .map(JoinSettings::relation)
                .findFirst()
                .orElse(settings.dwd().stream(streams.get(0)).relation());
    }
}
