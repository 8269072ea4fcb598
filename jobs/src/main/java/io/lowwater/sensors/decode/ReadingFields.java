package io.lowwater.sensors.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.IdTemplate;
import io.lowwater.config.Measure;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.format.Field;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Message;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and checks the fields of one record of the topic of readings. Each method throws a {@link Refusal} that names the field. */
final class ReadingFields {
    private final SensorSettings sensors;
    private final List<Measure> measures;
    private final long maxFuture;
    private final List<IdTemplate> idTemplates;
    private final Times times;
    private final RepeatedHour repeatedHour;

    /**
     * Where a record's fields are looked up.
     *
     * @param outer the message, if the record is an element of its {@code sensors.records}; else {@link JsonValue#ABSENT}
     */
    record Scope(JsonValue own, JsonValue outer, Message message) {
        /** A field that the record lacks is taken from the message around it. */
        JsonValue find(String name) {
            JsonValue value = own.find(name);
            value = value.isAbsent() ? outer.find(name) : value;
            return value.isAbsent() && IdTemplate.isFromKafka(name) ? fromKafka(name) : value;
        }

        private JsonValue fromKafka(String name) {
            byte[] bytes = name.equals(IdTemplate.KEY)
                    ? message.key()
                    : message.header(name.substring(IdTemplate.HEADER.length()));
            try {
                return bytes == null
                        ? JsonValue.ABSENT
                        : JsonValue.ofString(
                                name,
                                UTF_8.newDecoder()
                                        .decode(ByteBuffer.wrap(bytes))
                                        .toString());
            } catch (CharacterCodingException e) {
                throw Reason.BAD_TEXT.because(name + " is not UTF-8; send it as text");
            }
        }
    }

    ReadingFields(Settings settings) {
        sensors = settings.sensors();
        measures = sensors.measures();
        maxFuture = settings.maxFuture().toMillis();
        idTemplates = sensors.fields().idTemplates();
        times = sensors.epochUnit().readingTimes(settings.timeZone());
        repeatedHour = new RepeatedHour(times);
    }

    /** The path of every field that is read. */
    List<String> paths() {
        List<String> paths = new ArrayList<>(sensors.fields().times());
        paths.addAll(sensors.fields().idFields());
        measures.forEach(measure -> paths.addAll(measure.fields()));
        RowFilter filter = sensors.devices().filter();
        if (filter != null) {
            paths.add(filter.field());
        }
        return paths;
    }

    /** What reads a reading's own time; null if the pipeline goes by another clock. */
    @Nullable
    Times ownTimes() {
        return sensors.time() == SensorSettings.Time.EVENT ? times : null;
    }

    boolean passesFilter(Scope scope) {
        RowFilter filter = sensors.devices().filter();
        return filter == null || scope.find(filter.field()).passes(filter);
    }

    /**
     * For each measure, the field that holds its value in the record, or null. A declared measure is absent if its fields are null or blank.
     * The undeclared one is required, and so always has its field.
     */
    @Nullable
    String[] valueFields(JsonValue record) {
        @Nullable String[] fields = new String[measures.size()];
        for (int i = 0; i < fields.length; i++) {
            for (String path : measures.get(i).fields()) {
                if (fields[i] == null
                        && (!sensors.devices().declaresMeasures()
                                || !record.find(path).text().isBlank())) {
                    fields[i] = path;
                }
            }
        }
        return fields;
    }

    /** Whether a measure's field is blank text. Another message with the same layout could have a value there. */
    boolean hasBlankValue(JsonValue record) {
        return measures.stream()
                .flatMap(measure -> measure.fields().stream())
                .map(record::find)
                .anyMatch(value -> value.isString() && value.text().isBlank());
    }

    /** Whether the record has any part of an id. Kafka's key and headers count only if the id has no other part, since any sender may set them. */
    boolean hasId(Scope scope) {
        return idTemplates.stream().anyMatch(template -> {
            boolean isFromKafka = template.names().stream().allMatch(IdTemplate::isFromKafka);
            return template.names().stream()
                    .anyMatch(name -> (isFromKafka || !IdTemplate.isFromKafka(name))
                            && !scope.find(name).isNull());
        });
    }

    /** The refusal of a message that has neither an id nor a measure. */
    Refusal unknownShape() {
        return Reason.UNKNOWN_SHAPE.because(
                "the message has neither the id " + sensors.fields().sensorId()
                        + " nor a field of sensors.measures; send it in the shape that the settings describe or, if it is no reading, skip it with a sensors.filter that names a field of your readings, as in FIELD=*");
    }

    /** The first template of which the record has every part. If there is none, it is the last, whose refusal asks least. */
    IdTemplate idTemplate(Scope scope) {
        for (IdTemplate template : idTemplates.subList(0, idTemplates.size() - 1)) {
            if (template.names().stream().noneMatch(name -> scope.find(name).isNull())) {
                return template;
            }
        }
        return idTemplates.get(idTemplates.size() - 1);
    }

    /** The first of the time's fields that the record has. Any of its own goes before one of the message around it, which is only when it was forwarded. */
    Field timeField(Scope scope) {
        List<String> paths = sensors.fields().times();
        String path = paths.size() == 1
                ? paths.get(0)
                : Stream.concat(
                                paths.stream()
                                        .filter(one -> !scope.own().find(one).isNull()),
                                paths.stream().filter(one -> !scope.find(one).isNull()))
                        .findFirst()
                        .orElse(paths.get(0));
        return new Field(path, "sensors.fields.ts");
    }

    String id(Scope scope) {
        IdTemplate idTemplate = idTemplate(scope);
        List<String> parts = new ArrayList<>(idTemplate.names().size());
        for (String name : idTemplate.names()) {
            parts.add(idField(name).id(scope.find(name)));
        }
        return parts.size() == 1 && idTemplate.isOneField() ? parts.get(0) : id(idTemplate.fill(parts));
    }

    String id(String text) {
        return idField(sensors.fields().sensorId()).id(text);
    }

    /** The record's own time, or 0 if the pipeline goes by another clock. */
    long ownTime(Field ts, JsonValue value, Message message) {
        return ownTimes() == null ? 0 : repeatedHour.resolve(value.text(), ts.time(times, value), message.timestamp());
    }

    /** The time by the pipeline's clock, unchecked. */
    long timeOf(long ownTime, long kafkaTimestamp) {
        return switch (sensors.time()) {
            case EVENT -> ownTime;
            case INGESTION -> kafkaTimestamp;
            case PROCESSING -> System.currentTimeMillis();
        };
    }

    /** Whether the time is from 1970 on, and {@link #checkedTime} would let it pass, and it cannot mean the later pass of a repeated hour. */
    boolean isUsual(long time, long kafkaTimestamp) {
        return time >= 0
                && time >= sensors.devices().validSince()
                && time <= Limits.LATEST_TIME
                && (sensors.time() != SensorSettings.Time.EVENT
                        || kafkaTimestamp < 0
                        || (time - maxFuture <= kafkaTimestamp && repeatedHour.shift(time, kafkaTimestamp) == 0));
    }

    long checkedTime(Field ts, long ownTime, long kafkaTimestamp) {
        long time = timeOf(ownTime, kafkaTimestamp);
        if (ownTimes() != null) {
            ts.checkNotFuture(time, kafkaTimestamp, maxFuture);
        } else if (time < 0 || time > Limits.LATEST_TIME) {
            throw Reason.BAD_TIME.because(
                    "sensors.time is ingestion, but the Kafka timestamp is " + time + "; expected epoch milliseconds");
        }
        if (time < sensors.devices().validSince()) {
            throw Reason.PAST_TIME.because((ownTimes() == null ? "the Kafka timestamp" : ts.path()) + " is "
                    + Times.iso(time) + ", before sensors.valid.since ("
                    + Times.iso(sensors.devices().validSince()) + "); check the sender's clock");
        }
        return time;
    }

    /** The measure's value, if it is a number within the measure's range. */
    double value(Measure measure, String path, JsonValue value) {
        double number = new Field(path, "sensors.fields.temperature").reading(value);
        if (number < measure.validMin()) {
            throw outOfRange(path + " is " + number + ", below ", measure, "min", measure.validMin());
        }
        if (number > measure.validMax()) {
            throw outOfRange(path + " is " + number + ", above ", measure, "max", measure.validMax());
        }
        return number;
    }

    private Refusal outOfRange(String fact, Measure measure, String side, double bound) {
        String prefix = sensors.devices().declaresMeasures() ? Measure.PREFIX + measure.name() : "sensors";
        return Reason.OUT_OF_RANGE.because(fact + prefix + ".valid." + side + " (" + bound + ")");
    }

    private static Field idField(String path) {
        return new Field(path, "sensors.fields.sensor-id");
    }
}
