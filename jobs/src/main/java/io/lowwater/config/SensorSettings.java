package io.lowwater.config;

import java.io.Serializable;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The settings of the sensors job.
 *
 * @param validMin negative infinity for no limit
 * @param validMax positive infinity for no limit
 */
public record SensorSettings(
        String topic,
        String lateTopic,
        Fields fields,
        EpochUnit epochUnit,
        double validMin,
        double validMax,
        WindowShape window,
        Time time,
        Duration watermarkDelay,
        WatermarkMode watermarkMode,
        Set<String> markers,
        Duration allowedLateness,
        DeviceSettings devices)
        implements Serializable {

    /** Which clock gives a reading its time. */
    public enum Time {
        EVENT,
        INGESTION,
        PROCESSING
    }

    /** Which readings move the watermark: all, or the markers'. */
    public enum WatermarkMode {
        PERIODIC,
        PUNCTUATED
    }

    /** Where a reading's fields are in its JSON object. Dots lead into nested objects. Of several ids or times, the first that a record has counts. */
    public record Fields(List<String> sensorIds, List<String> times, String temperature) implements Serializable {
        public List<IdTemplate> idTemplates() {
            return sensorIds.stream().map(IdTemplate::parse).toList();
        }

        /** The id as Lowwater's own commands write it. The last is the one that asks least of an id. */
        public IdTemplate idTemplate() {
            return IdTemplate.parse(sensorIds.get(sensorIds.size() - 1));
        }

        /** The first id whose fields all pass the test. */
        public Optional<IdTemplate> firstIdWith(Predicate<String> hasField) {
            return idTemplates().stream()
                    .filter(id -> id.names().stream().allMatch(hasField))
                    .findFirst();
        }

        /** Whether any id is more than one field of the record. */
        public boolean hasTemplate() {
            return !idTemplates().stream().allMatch(IdTemplate::isOneField);
        }

        /** The fields of all ids, in order. */
        public List<String> idFields() {
            return idTemplates().stream().flatMap(id -> id.names().stream()).toList();
        }

        /** The field in which Lowwater's own commands write the time. */
        public String ts() {
            return times.get(0);
        }

        /** The ids, for a message to the user. */
        public String sensorId() {
            return String.join(" or ", sensorIds);
        }
    }

    private static final Setting<String> TOPIC =
            Setting.topic("sensors.topic", "sensor-readings", "The topic of readings.");
    private static final Setting<String> LATE_TOPIC =
            Setting.topic("sensors.late-topic", "sensor-readings-late", "The topic of readings that missed a window.");
    private static final Setting<List<String>> SENSOR_ID = new Setting<>(
            "sensors.fields.sensor-id",
            "sensor_id",
            "The field with the sensor's id, or a template such as `{model}/{id}`, `{kafka.key}` or `{kafka.header.NAME}`, or a list of those. In any field's name, dots lead into nested objects, and `[0]` into an array.",
            text -> alternatives(text.contains("{") && !text.contains("\n") ? text + "\n" : text));
    private static final Setting<List<String>> TS = new Setting<>(
            "sensors.fields.ts",
            "ts",
            "The field with the time. Of a list of fields, the first that is present counts.",
            SensorSettings::alternatives);
    private static final Setting<String> TEMPERATURE = Setting.text(
            "sensors.fields.temperature", "temperature", "The field with the value of the measure `temperature`.");
    private static final Setting<EpochUnit> EPOCH_UNIT = EpochUnit.setting("sensors.epoch-unit");
    private static final Setting<Double> VALID_MIN =
            Setting.number("sensors.valid.min", "A lower temperature is a dead letter.");
    private static final Setting<Double> VALID_MAX =
            Setting.number("sensors.valid.max", "A higher temperature is a dead letter.");
    private static final Setting<Time> TIME = Setting.choice(
            "sensors.time",
            Time.EVENT,
            "A reading's time: its own (`event`), Kafka's (`ingestion`) or the wall clock's (`processing`).");
    private static final Setting<Duration> DELAY = Setting.duration(
            "sensors.watermark.delay", "2s", "How far the watermark trails the greatest time seen.", 0);
    private static final Setting<WatermarkMode> MODE = Setting.choice(
            "sensors.watermark.mode",
            WatermarkMode.PERIODIC,
            "`periodic`, or `punctuated` to let only the markers move the watermark.");
    private static final Setting<List<String>> MARKERS =
            Setting.list("sensors.watermark.markers", "The ids of the sensors that move a punctuated watermark.");
    private static final Setting<Duration> LATENESS = Setting.duration(
            "sensors.allowed-lateness", "1min", "How long the job itself keeps correcting a closed window.", 0);

    static final List<Setting<?>> ALL = Stream.of(
                    List.<Setting<?>>of(
                            TOPIC, LATE_TOPIC, SENSOR_ID, TS, TEMPERATURE, EPOCH_UNIT, VALID_MIN, VALID_MAX),
                    DeviceSettings.ALL,
                    ReadingSource.ALL,
                    WindowShape.ALL,
                    List.<Setting<?>>of(TIME, DELAY, MODE, MARKERS, LATENESS))
            .flatMap(List::stream)
            .toList();

    public SensorSettings {
        checkRange(validMin, validMax);
        if (watermarkMode == WatermarkMode.PUNCTUATED && markers.isEmpty()) {
            throw new SettingsException(MODE.key() + " is punctuated, so " + MARKERS.key() + " must name a sensor");
        }
        if (watermarkMode == WatermarkMode.PUNCTUATED && time == Time.PROCESSING) {
            throw new SettingsException(MODE.key() + " must be periodic while " + TIME.key() + " is processing");
        }
    }

    static SensorSettings of(SettingValues values, ZoneId zone) {
        Fields fields = new Fields(values.get(SENSOR_ID), values.get(TS), values.get(TEMPERATURE));
        double validMin = values.find(VALID_MIN).orElse(Double.NEGATIVE_INFINITY);
        double validMax = values.find(VALID_MAX).orElse(Double.POSITIVE_INFINITY);
        if (DeviceSettings.asksToKeep(values) && values.get(TIME) == Time.PROCESSING) {
            throw new SettingsException(
                    TIME.key()
                            + " is processing, in which a reading that is read again gets another time, so windows cannot be recounted from kept readings; use ingestion");
        }
        return new SensorSettings(
                values.get(TOPIC),
                values.get(LATE_TOPIC),
                fields,
                values.get(EPOCH_UNIT),
                validMin,
                validMax,
                WindowShape.of(values),
                values.get(TIME),
                values.get(DELAY),
                values.get(MODE),
                Set.copyOf(values.find(MARKERS).orElse(List.of())),
                values.get(LATENESS),
                DeviceSettings.of(values, zone, temperature(fields, validMin, validMax)));
    }

    SensorSettings keepingReadings() {
        return new SensorSettings(
                topic,
                lateTopic,
                fields,
                epochUnit,
                validMin,
                validMax,
                window,
                time,
                watermarkDelay,
                watermarkMode,
                markers,
                allowedLateness,
                devices.keepingReadings());
    }

    /** The declared measures, or else the one measure {@code temperature}. */
    public List<Measure> measures() {
        return devices.declaresMeasures() ? devices.measures() : List.of(temperature(fields, validMin, validMax));
    }

    public List<String> measureNames() {
        return measures().stream().map(Measure::name).toList();
    }

    private static List<String> alternatives(String text) {
        List<String> items = Setting.items(text);
        Setting.require(!items.isEmpty(), "a field, or a list of fields");
        return items;
    }

    private static Measure temperature(Fields fields, double validMin, double validMax) {
        checkRange(validMin, validMax);
        return new Measure(Measure.TEMPERATURE, List.of(fields.temperature()), validMin, validMax);
    }

    /** Whether only markers move the watermark. Processing time follows the wall clock regardless. */
    public boolean isPunctuated() {
        return watermarkMode == WatermarkMode.PUNCTUATED && time != Time.PROCESSING;
    }

    /** The settings that must not change while stored windows or saved state depend on them. */
    public Map<String, String> pinned() {
        Map<String, String> pinned = new TreeMap<>(window.asSettings());
        pinned.put(TIME.key(), Setting.word(time));
        return pinned;
    }

    /** The {@link #pinned} settings, and whether readings are kept. That one is pinned only once they are, and is no part of saved state. */
    public Map<String, String> pinnedWithKeeping() {
        Map<String, String> pinned = pinned();
        pinned.putAll(devices.keeping());
        return pinned;
    }

    private static void checkRange(double validMin, double validMax) {
        if (validMin > validMax) {
            throw new SettingsException(VALID_MIN.key() + " is above " + VALID_MAX.key());
        }
    }
}
