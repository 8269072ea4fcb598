package io.lowwater.bench;

import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.lowwater.LowwaterException;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.stack.LocalKafka;
import io.lowwater.cli.stack.LocalPostgres;
import io.lowwater.cli.stack.PostgresBinaries;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.kafka.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Runs each contender from real Kafka into real PostgreSQL, in turn, and reports. */
@Command(
        name = "bench/run",
        mixinStandardHelpOptions = true,
        description = "Compares Lowwater with what a user would write instead.")
public final class Bench implements Callable<Integer> {
    private final Report report = new Report();
    private final Map<String, String> servers = new HashMap<>();

    @Spec
    private CommandSpec spec;

    @Parameters(paramLabel = "WORKLOAD", description = "Of: ${COMPLETION-CANDIDATES}. Default: the first ten.")
    private @Nullable List<Workload> workloads;

    @Option(names = "--json", description = "Prints an array of objects in place of the table.")
    private boolean json;

    @Option(names = "--runs", paramLabel = "N", description = "Runs of each contender (default: ${DEFAULT-VALUE}).")
    private int runs = 3;

    @Option(names = "--only", paramLabel = "CONTENDER", split = ",", description = "Of: ${COMPLETION-CANDIDATES}.")
    private @Nullable List<Contender> only;

    @Option(
            names = "--live-rate",
            paramLabel = "N",
            description = "Readings a second for latency (default: half the textbook job's on dense).")
    private double liveRate;

    @Option(
            names = "--slots",
            paramLabel = "N",
            split = ",",
            description = "The parallelism of each job, from 1 to 4 (default: 2). Several numbers take turns.")
    private List<Integer> slots = new ArrayList<>();

    @Option(names = "--chart", paramLabel = "FILE", description = "Also draws the rates as SVG.")
    private @Nullable Path chart;

    @Option(
            names = "--chart-also",
            paramLabel = "FILE",
            description = "What --json has printed for other workloads, to be drawn too. May be repeated.")
    private List<Path> earlierReports = new ArrayList<>();

    @Option(
            names = "--against",
            paramLabel = "JAR",
            description = "Another build of the jobs' jar, which takes turns with this one. May be repeated.")
    private List<Path> otherBuilds = new ArrayList<>();

    @Option(
            names = "--minutes",
            paramLabel = "N",
            description = "The length of fleet-live and debezium-live (default: ${DEFAULT-VALUE}).")
    private int minutes = 60;

    @Option(names = "--checks", description = "Also times `status` and `verify` after each of Lowwater's runs.")
    private boolean checks;

    private int trials;
    private boolean failed;

    /** One row of the report. The jar is the build of Lowwater to run, and means nothing to a rival. */
    record Entrant(String name, Contender contender, int parallelism, Path jar) {}

    public static void main(String[] args) {
        System.exit(new CommandLine(new Bench()).execute(args));
    }

    @Override
    public Integer call() throws Exception {
        if (slots.stream().anyMatch(count -> count < 1 || count > Data.PARTITIONS)) {
            throw new ParameterException(
                    spec.commandLine(), "--slots must be from 1 to " + Data.PARTITIONS + ", the number of partitions");
        }
        ArrayNode charted = readEarlierReports();
        try (Lifetime lifetime = new Lifetime()) {
            Path folder = Files.createTempDirectory("lowwater-bench");
            lifetime.own(() -> (AutoCloseable) () -> Folders.delete(folder));
            LocalKafka kafka = new LocalKafka(
                    folder.resolve("kafka"), Ports.any(), false, Map.of("log.cleaner.backoff.ms", "86400000"));
            ChildProcess launched = lifetime.own(kafka::launch);
            launched.awaitReady(kafka::isReady);
            ProcessHandle broker = launched.handle().orElseThrow();
            PostgresBinaries binaries = lifetime.own(() -> PostgresBinaries.find(folder.resolve("postgres")));
            LocalPostgres postgres = new LocalPostgres(folder.resolve("postgres"), Ports.any(), binaries);
            lifetime.own(() -> postgres.launch(
                            "--track_commit_timestamp=on", "--shared_buffers=2GB", "--max_wal_size=8GB"))
                    .awaitReady(postgres::isReady);
            servers.putAll(postgres.settings());
            servers.putAll(Map.of("kafka.bootstrap-servers", kafka.address(), "postgres.timeout", "10min"));
            for (Workload workload : workloads == null ? Workload.USUAL : workloads) {
                if (workload == Workload.HISTORY) {
                    report.add(
                            workload,
                            Contender.LOWWATER.toString(),
                            HistoryCost.measure(name -> Settings.of(given(workload, name, name))));
                    continue;
                }
                if (workload == Workload.SOURCE) {
                    report.add(
                            workload,
                            Contender.LOWWATER.toString(),
                            SourceCost.measure(given(workload, "source", "source"), folder.resolve("source")));
                    continue;
                }
                if (workload == Workload.ALERTS) {
                    runAlerts(folder, broker);
                    continue;
                }
                if (workload.isSoak()) {
                    runSoak(workload, folder, broker);
                    continue;
                }
                if (workload == Workload.READERS) {
                    Settings settings = Settings.of(given(workload, "readers", "readers"));
                    Trial.prepareSchema(settings);
                    report.add(workload, Contender.LOWWATER.toString(), ReaderCost.measure(settings));
                    continue;
                }
                if (workload.isLive() && liveRate == 0) {
                    if (report.rate(Workload.DENSE, Contender.FLINK_TEXTBOOK) == 0) {
                        run(
                                Workload.DENSE,
                                entrants(List.of(Contender.FLINK_TEXTBOOK), List.of(Workload.DENSE.parallelism())),
                                1,
                                folder,
                                broker);
                    }
                    liveRate = report.rate(Workload.DENSE, Contender.FLINK_TEXTBOOK) / 2;
                }
                List<Contender> contenders = only == null
                        ? workload.contenders()
                        : only.stream()
                                .filter(one -> one.isLowwater()
                                        || workload.contenders().contains(one))
                                .toList();
                List<Integer> parallelisms = slots.isEmpty() ? List.of(workload.parallelism()) : slots;
                run(workload, entrants(contenders, parallelisms), runs, folder, broker);
            }
        }
        write(charted);
        return failed ? 1 : 0;
    }

    /** The files of {@code --chart-also} are read before any run, so that a wrong name costs no time. */
    private ArrayNode readEarlierReports() throws IOException {
        ArrayNode rows = JsonNodeFactory.instance.arrayNode();
        for (Path earlier : earlierReports) {
            rows.addAll(new JsonMapper().readValue(earlier.toFile(), ArrayNode.class));
        }
        return rows;
    }

    private void write(ArrayNode earlierRows) throws IOException {
        if (chart != null) {
            Files.writeString(chart, Chart.svg(earlierRows.addAll(report.json())));
        }
        if (json) {
            spec.commandLine().getOut().println(report.json().toPrettyString());
        } else {
            report.print(spec.commandLine().getOut());
        }
    }

    /** Every other round goes in reverse, so that a machine whose speed drifts favours nobody. */
    private void run(Workload workload, List<Entrant> entrants, int times, Path folder, ProcessHandle broker)
            throws Exception {
        Data data = workload.data();
        String input = "input" + trials;
        Settings loading = Settings.of(given(workload, input, "unused"));
        try (Producer<String, String> producer = new KafkaProducer<>(
                        loading.kafka().producer(), new StringSerializer(), new StringSerializer());
                Topics topics = new Topics(loading.kafka())) {
            loading.sourceTopics().forEach(topic -> topics.create(topic, Map.of()));
            long records = data.send(producer, loading);
            producer.flush();
            List<Entrant> round = new ArrayList<>(entrants);
            for (int run = 0; run < times; run++) {
                for (Entrant entrant : round) {
                    String name = "trial" + ++trials;
                    boolean live = workload.isLive();
                    Map<String, String> given = given(workload, live ? name : input, name);
                    try (Trial trial = new Trial(workload, entrant, given, folder.resolve(name), records, broker)) {
                        Measure measure = live
                                ? Latency.measure(trial, entrant.contender(), producer, liveRate)
                                : trial.measure(data, records, checks);
                        report.add(workload, entrant.name(), measure);
                        spec.commandLine().getErr().println(workload + " " + entrant.name() + ": " + measure);
                    } catch (LowwaterException e) {
                        failed = true;
                        spec.commandLine()
                                .getErr()
                                .println(workload + " " + entrant.name() + " failed: " + e.getMessage());
                    }
                }
                Collections.reverse(round);
            }
        }
    }

    private void runAlerts(Path folder, ProcessHandle broker) throws IOException {
        Entrant entrant = entrants(List.of(Contender.LOWWATER), List.of(Workload.ALERTS.parallelism()))
                .get(0);
        List<Integer> fleets = new ArrayList<>(AlertCost.FLEETS);
        for (int run = 0; run < runs; run++) {
            for (int sensors : fleets) {
                String name = "trial" + ++trials;
                Map<String, String> given = given(Workload.ALERTS, name, name);
                AlertCost cost = new AlertCost(given, sensors);
                cost.measureStored();
                try (Trial trial = new Trial(Workload.ALERTS, entrant, given, folder.resolve(name), sensors, broker);
                        Producer<String, String> producer = new KafkaProducer<>(
                                trial.settings.kafka().producer(), new StringSerializer(), new StringSerializer())) {
                    report.add(Workload.ALERTS, Text.count(sensors, "sensor"), cost.measureLive(trial, producer));
                }
            }
            Collections.reverse(fleets);
        }
    }

    private void runSoak(Workload workload, Path folder, ProcessHandle broker) throws IOException {
        Entrant entrant = entrants(List.of(Contender.LOWWATER), List.of(workload.parallelism()))
                .get(0);
        String name = "trial" + ++trials;
        try (Trial trial = new Trial(workload, entrant, given(workload, name, name), folder.resolve(name), 0, broker);
                Producer<String, String> producer = new KafkaProducer<>(
                        trial.settings.kafka().producer(), new StringSerializer(), new StringSerializer())) {
            report.add(
                    workload,
                    entrant.name(),
                    new Soak(trial).measure(workload, producer, Duration.ofMinutes(minutes), checks));
        }
    }

    private List<Entrant> entrants(List<Contender> contenders, List<Integer> parallelisms) {
        Path shipped = Path.of(System.getProperty("lowwater.jar"));
        List<Entrant> entrants = new ArrayList<>();
        for (int parallelism : parallelisms) {
            String suffix = parallelisms.size() > 1 ? ", " + Text.count(parallelism, "slot") : "";
            for (Contender contender : contenders) {
                entrants.add(new Entrant(contender + suffix, contender, parallelism, shipped));
            }
            for (Path jar : otherBuilds) {
                entrants.add(
                        new Entrant(jar.getFileName() + suffix, Contender.LOWWATER, parallelism, jar.toAbsolutePath()));
            }
        }
        return entrants;
    }

    /** Trials share the input topics, and have everything else to themselves. */
    private Map<String, String> given(Workload workload, String input, String trial) {
        Map<String, String> given = new HashMap<>(servers);
        given.putAll(workload.settings());
        given.computeIfPresent("orders.cdc.topic", (key, topic) -> input + topic);
        given.computeIfPresent(FleetData.SECOND_TOPIC, (key, topic) -> input + topic);
        given.computeIfPresent("sensors.result-topic", (key, topic) -> trial + topic);
        given.putAll(Map.of("name", trial, "postgres.schema", trial));
        for (String key : List.of("sensors.topic", "orders.topic", "orders.lines.topic", "orders.payments.topic")) {
            given.put(key, input + key.replace('.', '-'));
        }
        for (String key : List.of(
                "sensors.late-topic",
                "sensors.alert-topic",
                "orders.late-topic",
                "orders.lines.dwd-topic",
                "orders.payments.dwd-topic")) {
            given.put(key, trial + key.replace('.', '-'));
        }
        return given;
    }
}
