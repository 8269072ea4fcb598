package io.lowwater.config;

import io.lowwater.core.Hashes;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Hashes the settings that decide what is stored of a message. Under equal fingerprints, a message gives equal records. */
public final class Fingerprints {
    /** Comes before a measure's name, which might also be a stream's. */
    public static final String MEASURE = "measure ";

    /** The name of the fingerprint that covers only a reading's sensor id and time. */
    public static final String ID_AND_TIME = "sensor id and time";

    /** Comes before the name of the source that reads a topic. That fingerprint only records the name. */
    public static final String SOURCE = "source ";

    /** The parts of the settings that do not bear on decoding, or that are hashed elsewhere. A part that is added later counts by default. */
    private static final Set<String> IGNORED = Set.of(
            "SensorSettings.lateTopic",
            "SensorSettings.validMin",
            "SensorSettings.validMax",
            "SensorSettings.watermarkDelay",
            "SensorSettings.watermarkMode",
            "SensorSettings.markers",
            "SensorSettings.allowedLateness",
            "Fields.temperature",
            "DeviceSettings.measures",
            "DeviceSettings.keepsReadings",
            "DeviceSettings.duplicates",
            "OrderSettings.lateTopic",
            "OrderSettings.watermarkDelay",
            "OrderSettings.maxHeld",
            "OrderSettings.joinType",
            "StreamShape.lookups",
            "StreamShape.optional",
            "RegistrySettings.user",
            "RegistrySettings.password");

    private Fingerprints() {}

    /** The fingerprint of each measure, stream and dimension that is read from the topic, by its name. Readings also have {@link #ID_AND_TIME}. */
    public static SortedMap<String, String> of(Settings settings, String topic) {
        SortedMap<String, String> fingerprints = new TreeMap<>();
        settings.readingSourceIn(topic).map(settings::forSource).ifPresent(own -> {
            SensorSettings sensors = own.sensors();
            String name = own.readingSources().get(0).name();
            fingerprints.put(SOURCE + name, Hashes.hex(name));
            sensors.measures()
                    .forEach(measure -> fingerprints.put(MEASURE + measure.name(), hash(own, sensors, measure)));
            fingerprints.put(
                    ID_AND_TIME,
                    Hashes.hex(describe(Arrays.asList(
                            own.timeZone(),
                            sensors.fields(),
                            sensors.epochUnit(),
                            sensors.time(),
                            sensors.devices().transform()))));
        });
        List<StreamSettings> streams = settings.dwd().streamsIn(topic);
        // One stream's table pattern can take a table away from another stream.
        List<String> tables = streams.stream().map(StreamSettings::table).toList();
        for (StreamSettings stream : streams) {
            fingerprints.put(
                    stream.name(),
                    hash(
                            settings,
                            settings.orders(),
                            stream,
                            tables,
                            settings.dwd().neededFields(stream),
                            settings.dwd().needsTime(stream)));
        }
        return fingerprints;
    }

    private static String hash(Settings settings, Object... parts) {
        return Hashes.hex(describe(
                Arrays.asList(settings.timeZone(), settings.maxFuture(), settings.schemaRegistry(), List.of(parts))));
    }

    /** Unlike {@code toString}, this does not depend on the order of a set or a map, which differs from one JVM to the next. */
    private static String describe(@Nullable Object value) {
        Stream<String> parts;
        if (value instanceof Record settings) {
            parts = Stream.of(settings.getClass().getRecordComponents())
                    .filter(part -> !IGNORED.contains(settings.getClass().getSimpleName() + "." + part.getName()))
                    .map(part -> part.getName() + "=" + describe(read(settings, part)));
        } else if (value instanceof Map<?, ?> map) {
            parts = map.entrySet().stream()
                    .map(entry -> describe(entry.getKey()) + "=" + describe(entry.getValue()))
                    .sorted();
        } else if (value instanceof Set<?> set) {
            parts = set.stream().map(Fingerprints::describe).sorted();
        } else if (value instanceof Collection<?> list) {
            parts = list.stream().map(Fingerprints::describe);
        } else {
            return value == null ? "" : value.toString().length() + ":" + value;
        }
        return parts.collect(Collectors.joining(",", "(", ")"));
    }

    private static @Nullable Object read(Record settings, RecordComponent part) {
        try {
            return part.getAccessor().invoke(settings);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
