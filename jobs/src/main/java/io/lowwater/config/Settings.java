package io.lowwater.config;

import java.io.Serializable;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/**
 * Every setting, parsed and checked.
 *
 * @param sensors what all sources of readings share. To read or write one's messages, take the settings from {@link #forSource}.
 * @param schemaRegistry null if none is set
 */
public record Settings(
        String name,
        Start start,
        ZoneId timeZone,
        Duration idleTimeout,
        Duration maxFuture,
        Duration checkpointInterval,
        KafkaSettings kafka,
        PostgresSettings postgres,
        SensorSettings sensors,
        List<ReadingSource> readingSources,
        OrderSettings orders,
        @Nullable RegistrySettings schemaRegistry,
        DerivedSettings derived,
        RetentionSettings retention,
        boolean sensorsEnabled,
        DwdSettings dwd,
        SourceSettings source)
        implements Serializable {

    private static final Setting<String> NAME = Setting.matching(
            "name",
            "lowwater",
            "Prefixes job names and consumer groups.",
            "[\\w.-]{1,100}",
            "letters, digits, '.', '_', '-'");
    private static final Setting<ZoneId> TIME_ZONE = Setting.zone(
            "time-zone",
            "UTC",
            "The zone of times written without one, and of the calendar for rollups and retention.");
    private static final Setting<Duration> IDLE_TIMEOUT = Setting.duration(
            "idle-timeout", "30s", "A partition that is silent for this long stops holding back the watermark.", 1);
    private static final Setting<Duration> MAX_FUTURE =
            Setting.duration("max-future", "1h", "A record further ahead of its Kafka timestamp is a dead letter.", 0);
    private static final Setting<Duration> CHECKPOINT_INTERVAL = Setting.duration(
            "checkpoint-interval",
            "5s",
            "How often the jobs checkpoint, and write what is still open. The sensors job does so less often in a [backlog](windows.md#backlogs).",
            10);

    private static final Setting<Boolean> SENSORS_ENABLED =
            Setting.enabled("sensors", "the sensors job and its topics");

    /** Parses the given keys; all others take their defaults. */
    public static Settings of(Map<String, String> given) {
        List<String> keys = all().stream().map(Setting::key).toList();
        for (String key : given.keySet()) {
            if (!keys.contains(key) && !NamedSettings.isListed(key) && !key.startsWith(KafkaSettings.PROPERTIES)) {
                throw new SettingsException(
                        "unknown setting " + key + "; the nearest valid one is " + Spelling.nearest(key, keys));
            }
        }
        SettingValues values = new SettingValues(given);
        ZoneId zone = values.get(TIME_ZONE);
        SensorSettings sensors = SensorSettings.of(values, zone);
        OrderSettings orders = OrderSettings.of(values);
        Settings settings = new Settings(
                values.get(NAME),
                values.get(Start.setting(zone)),
                zone,
                values.get(IDLE_TIMEOUT),
                values.get(MAX_FUTURE),
                values.get(CHECKPOINT_INTERVAL),
                KafkaSettings.of(values),
                PostgresSettings.of(values),
                sensors,
                ReadingSource.allOf(values, sensors, zone),
                orders,
                RegistrySettings.of(values),
                DerivedSettings.of(values, zone, sensors),
                RetentionSettings.of(values),
                values.get(SENSORS_ENABLED),
                DwdSettings.of(values, orders),
                SourceSettings.of(values));
        settings.checkParts();
        return settings;
    }

    static SettingsException sharedByMistake(String topic) {
        return new SettingsException("two settings name the topic " + topic
                + "; give each its own, or set orders.cdc.topic for one topic of change data");
    }

    private void checkParts() {
        List<String> topics = topics();
        for (String topic : topics) {
            if (Collections.frequency(topics, topic) > 1) {
                throw sharedByMistake(topic);
            }
        }
        for (ReadingSource one : readingSources) {
            if (dwd.find(one.name()).isPresent()) {
                throw new SettingsException(
                        ReadingSource.PREFIX + one.name() + " needs another name, since a stream has that one");
            }
        }
        if (topics.isEmpty()) {
            throw new SettingsException("the sensors and every join are switched off, so there is nothing to run");
        }
        if (source.url().isPresent() && dwd.streams().stream().noneMatch(StreamSettings::isChangeData)) {
            throw new SettingsException(
                    "source.url is set, but no stream or dimension is change data; set orders.format, or remove source.url");
        }
        if (!sensorsEnabled && derived.isOn()) {
            throw new SettingsException(
                    SENSORS_ENABLED.key()
                            + " is false, so there are no windows for rollups, alerts or a result topic; remove those settings");
        }
    }

    /** Every key, in the order of the manual. */
    public static List<Setting<?>> all() {
        List<Setting<?>> general = List.of(
                NAME, Start.setting(ZoneId.of("UTC")), TIME_ZONE, IDLE_TIMEOUT, MAX_FUTURE, CHECKPOINT_INTERVAL);
        return Stream.of(
                        general,
                        KafkaSettings.ALL,
                        RegistrySettings.ALL,
                        PostgresSettings.ALL,
                        List.<Setting<?>>of(SENSORS_ENABLED),
                        SensorSettings.ALL,
                        DerivedSettings.ALL,
                        OrderSettings.ALL,
                        DwdSettings.ALL,
                        SourceSettings.ALL,
                        RetentionSettings.ALL)
                .flatMap(List::stream)
                .toList();
    }

    /** These settings as they are for reading or writing the messages of one source. */
    public Settings forSource(ReadingSource one) {
        return new Settings(
                name,
                start,
                one.timeZone(),
                idleTimeout,
                maxFuture,
                checkpointInterval,
                kafka,
                postgres,
                one.sensors(),
                List.of(one),
                orders,
                schemaRegistry,
                derived,
                retention,
                sensorsEnabled,
                dwd,
                source);
    }

    /** These settings for a pipeline that has had an alert rule. It goes on keeping readings and correcting that rule's alerts. */
    public Settings withAlerts() {
        return new Settings(
                name,
                start,
                timeZone,
                idleTimeout,
                maxFuture,
                checkpointInterval,
                kafka,
                postgres,
                sensors.keepingReadings(),
                readingSources,
                orders,
                schemaRegistry,
                derived.withAlerts(),
                retention,
                sensorsEnabled,
                dwd,
                source);
    }

    /** The source that a user has named. Where there is only one, {@link ReadingSource#UNDECLARED} names it too. */
    public ReadingSource readingSource(String word) {
        return readingSources.stream()
                .filter(one -> one.name().equals(word)
                        || (readingSources.size() == 1 && word.equals(ReadingSource.UNDECLARED)))
                .findAny()
                .orElseThrow(() -> new SettingsException("name one of the sources of readings: "
                        + readingSources.stream().map(ReadingSource::name).collect(Collectors.joining(", "))));
    }

    public Optional<ReadingSource> readingSourceIn(String topic) {
        return readingSources.stream()
                .filter(one -> sensorsEnabled && one.topic().equals(topic))
                .findAny();
    }

    /** The topics that the sensors job reads. */
    public List<String> readingTopics() {
        return sensorsEnabled
                ? readingSources.stream().map(ReadingSource::topic).toList()
                : List.of();
    }

    /** The topics that users produce to. */
    public List<String> sourceTopics() {
        return Stream.concat(readingTopics().stream(), dwd.sourceTopics().stream())
                .toList();
    }

    /**
     * How often the sensors job checkpoints while it is far behind its topics. If it keeps readings, a checkpoint waits for two batches of up to 45 s each, and
     * cuts the next batch short. The interval must leave time for full batches in between. The timeouts of commands and monitors allow for three minutes.
     */
    public Duration checkpointIntervalInBacklog() {
        Duration longer = ObjectUtils.min(checkpointInterval.multipliedBy(12), Duration.ofMinutes(1))
                .multipliedBy(sensors.devices().keepsReadings() ? 3 : 1);
        return ObjectUtils.max(checkpointInterval, longer);
    }

    /** The topics that the reconciler reads. */
    public List<String> lateTopics() {
        return Stream.concat(
                        Stream.ofNullable(sensorsEnabled ? sensors.lateTopic() : null),
                        Stream.ofNullable(reconcilesDwd() ? orders.lateTopic() : null))
                .toList();
    }

    /** Whether the reconciler has a part in the DWD layer: late records of joins, or the audit. */
    public boolean reconcilesDwd() {
        return !dwd.joins().isEmpty() || source.url().isPresent();
    }

    /** The topics that a job reads. */
    public List<String> readTopics() {
        return Stream.concat(sourceTopics().stream(), lateTopics().stream()).toList();
    }

    /** Every topic that the pipeline reads or writes. */
    public List<String> topics() {
        List<String> topics = new ArrayList<>(readTopics());
        dwd.joins().forEach(join -> topics.add(join.topic()));
        topics.addAll(derived.topics());
        return topics;
    }

    /** The zone of the stream's times that are written without one. */
    public ZoneId timeZone(StreamSettings stream) {
        return Objects.requireNonNullElse(stream.timeZone(), timeZone);
    }
}
