package io.lowwater.cli.trace;

import io.lowwater.cli.input.InputFile;
import io.lowwater.cli.input.InputOptions;
import io.lowwater.cli.input.Kind;
import io.lowwater.cli.input.Parsed;
import io.lowwater.cli.input.Source;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Measure;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.Setting;
import io.lowwater.config.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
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
            description = "Reads from a listener. For orders give two: of orders, then of their partners.")
    private List<String> sockets = new ArrayList<>();

    @Option(names = "--join", paramLabel = "lines|payments", description = "The orders' partners (default: lines).")
    private Kind partners = Kind.LINES;

    @Option(names = "--json", description = "Prints one JSON object for each event.")
    private boolean json;

    @Mixin
    private InputOptions input;

    @Override
    public Integer call() {
        require(partners == Kind.LINES || partners == Kind.PAYMENTS, "--join takes lines or payments");
        List<Kind> kinds = subject == Subject.SENSORS ? List.of(Kind.READINGS) : List.of(Kind.ORDERS, partners);
        require(file == null || sockets.isEmpty(), "give a file or --socket, not both");
        require(sockets.size() <= kinds.size(), "give at most one --socket for each input");

        Map<String, String> given = options.given(System.getenv());
        OrderSettings orders = Settings.of(given).orders();
        if (orders.isChangeData()) {
            // One file holds every table's changes.
            given.putIfAbsent("orders.cdc.topic", "traced-changes");
        }
        Settings settings = Settings.of(given);
        input.check(kinds, settings);
        Events events = new Events(out(), json);
        Consumer<Parsed> trace = subject == Subject.SENSORS
                ? new SensorTrace(settings.sensors(), events)
                : new OrderTrace(settings, partners.stream(), orders.cdcTopic() != null, events);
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
                            + " in " + String.join(" or ", measure.fields()) + "; check " + Measure.PREFIX
                            + measure.name() + ".field.")));
        }
        return 0;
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
