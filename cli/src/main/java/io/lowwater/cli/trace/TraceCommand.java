package io.lowwater.cli.trace;

import io.lowwater.cli.input.InputFile;
import io.lowwater.cli.input.InputOptions;
import io.lowwater.cli.input.Kind;
import io.lowwater.cli.input.Parsed;
import io.lowwater.cli.input.Source;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Text;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Measure;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.ReadingSource;
import io.lowwater.config.Setting;
import io.lowwater.config.Settings;
import io.lowwater.config.SettingsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lowwater trace}. */
@Command(
        name = "trace",
        description = "Shows what the jobs' own windows and joins do with each record, with no Kafka or database.",
        footer = {
            "  lowwater trace sensors examples/late-readings.csv",
            "  lowwater trace orders --socket localhost:7777 --socket localhost:7778"
        })
public final class TraceCommand extends Subcommand {
    /** What to trace. */
    enum Subject {
        SENSORS,
        ORDERS;

        @Override
        public String toString() {
            return Setting.word(this);
        }
    }

    @Parameters(index = "0", paramLabel = "sensors|orders", description = "The job to trace.")
    private Subject subject;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "FILE",
            description = "Default: the keyboard. An order-side record names its input in the field `stream`.")
    private @Nullable Path file;

    @Option(
            names = "--socket",
            paramLabel = "HOST:PORT",
            description = "Reads from a listener. For a join give two: of its left side, then of its right.")
    private List<String> sockets = new ArrayList<>();

    @Option(
            names = "--join",
            paramLabel = "NAME",
            description = "lines, payments or a declared join (default: the first that there is).")
    private @Nullable String joinName;

    @Option(names = "--source", paramLabel = "NAME", description = "The source of readings, where there are several.")
    private String sourceName = ReadingSource.UNDECLARED;

    @Option(names = "--json", description = "Prints one JSON object for each event.")
    private boolean json;

    @Mixin
    private InputOptions input;

    @Override
    public Integer call() {
        require(file == null || sockets.isEmpty(), "give a file or --socket, not both");
        Map<String, String> given = options.given(System.getenv());
        Settings asGiven = Settings.of(given);
        if (asGiven.orders().format() != OrderSettings.Format.JSON) {
            // One file holds every table's changes.
            given.putIfAbsent("orders.cdc.topic", InputFile.MIXED_TOPIC);
        }
        Settings all = Settings.of(given);
        Settings settings = subject == Subject.SENSORS ? all.forSource(all.readingSource(sourceName)) : all;
        JoinSettings join = subject == Subject.SENSORS ? null : join(settings);
        List<Kind> kinds = join == null
                ? List.of(Kind.READINGS)
                : join.inputs().stream()
                        .map(side ->
                                new Kind(settings.dwd().stream(side.stream()).declaration()))
                        .toList();
        require(sockets.size() <= kinds.size(), "give at most one --socket for each input");
        input.check(kinds, settings);
        Events events = new Events(out(), json);
        Consumer<Parsed> trace = join == null
                ? new SensorTrace(settings.sensors(), events)
                : new OrderTrace(settings, join, asGiven.dwd().topicsOf(join).size() == 1, events);
        List<Source> sources = sockets.isEmpty()
                ? List.of(Source.file(file))
                : sockets.stream().map(Source::socket).toList();
        CompletableFuture<?> failed = new CompletableFuture<>();
        List<CompletableFuture<?>> readers = new ArrayList<>();
        for (int i = 0; i < sources.size(); i++) {
            Source source = sources.get(i);
            Kind kind = kinds.get(i);
            readers.add(CompletableFuture.runAsync(() -> follow(source, kind, settings, trace), TraceCommand::inThread)
                    .whenComplete((done, failure) -> {
                        if (failure != null) {
                            failed.completeExceptionally(failure);
                        }
                    }));
        }
        CompletableFuture.anyOf(failed, CompletableFuture.allOf(readers.toArray(CompletableFuture<?>[]::new)))
                .join();
        if (trace instanceof SensorTrace sensors) {
            sensors.measuresWithoutValues()
                    .forEach(measure -> err().println(Text.oneLine("Warning: no record had a value of " + measure.name()
                            + " in " + String.join(" or ", measure.fields()) + "; "
                            + (all.readingSources().size() > 1 ? "if this source has that measure, " : "") + "check "
                            + Measure.PREFIX + measure.name() + ".field"
                            + (settings.sensors().devices().transform() == null ? "." : ", and the transform."))));
        }
        return 0;
    }

    private JoinSettings join(Settings settings) {
        List<JoinSettings> joins = settings.dwd().joins();
        return joins.stream()
                .filter(join -> joinName == null || join.name().equalsIgnoreCase(joinName))
                .findFirst()
                .orElseThrow(() -> new SettingsException(
                        joins.isEmpty()
                                ? "these settings have no join"
                                : "--join takes "
                                        + joins.stream().map(JoinSettings::name).collect(Collectors.joining(" or "))));
    }

    private void follow(Source source, Kind kind, Settings settings, Consumer<Parsed> trace) {
        try (InputFile records = new InputFile(source, kind, settings, input, err())) {
            for (Parsed row = records.next(); row != null; row = records.next()) {
                synchronized (this) {
                    trace.accept(row);
                    checkOutput();
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void inThread(Runnable reader) {
        Thread thread = new Thread(reader, "trace");
        thread.setDaemon(true);
        thread.start();
    }
}
