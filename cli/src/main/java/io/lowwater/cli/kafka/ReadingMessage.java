package io.lowwater.cli.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.lowwater.LowwaterException;
import io.lowwater.config.IdTemplate;
import io.lowwater.config.Measure;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.StreamSettings.RowFilter;
import io.lowwater.core.Limits;
import io.lowwater.format.Field;
import io.lowwater.format.JsonObject;
import io.lowwater.sensors.decode.Transform;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** Builds a message of one reading from which this pipeline's settings read that reading again, whichever gateway they are for. */
public final class ReadingMessage {
    private final SensorSettings sensors;

    private final JsonObject json = new JsonObject();
    private final Set<String> written = new HashSet<>();
    private final List<Header> headers = new ArrayList<>(0);
    private @Nullable String id;
    private @Nullable String key;

    public ReadingMessage(SensorSettings sensors) {
        this.sensors = sensors;
    }

    /** The parts of a made-up id: the name, and 1 for each further placeholder. */
    public static List<String> madeUpId(IdTemplate template, String name) {
        List<String> parts =
                new ArrayList<>(Collections.nCopies(template.names().size(), "1"));
        parts.set(0, name);
        return parts;
    }

    /** Puts each part of the id where its placeholder looks for it. The whole id is the key, unless a part is. */
    public ReadingMessage idParts(IdTemplate template, List<String> parts) {
        id = template.fill(parts);
        key = Field.exceeds(id, Limits.ID_BYTES) ? null : id;
        for (int i = 0; i < parts.size(); i++) {
            text(template.names().get(i), parts.get(i));
        }
        return this;
    }

    /** Sets a field, the key or a header, unless that is set already. */
    public ReadingMessage text(String name, String value) {
        if (!written.add(name)) {
            return this;
        }
        if (name.equals(IdTemplate.KEY)) {
            key = value;
        } else if (name.startsWith(IdTemplate.HEADER)) {
            headers.add(new RecordHeader(name.substring(IdTemplate.HEADER.length()), value.getBytes(UTF_8)));
        } else {
            json.text(JsonObject.escaped(name), value);
        }
        return this;
    }

    /** Sets a field to a value that is JSON already. */
    public ReadingMessage raw(String name, String value) {
        if (written.add(name)) {
            json.raw(JsonObject.escaped(name), value);
        }
        return this;
    }

    public ReadingMessage value(Measure measure, double value) {
        return raw(measure.fields().get(0), NumberOutput.toString(value, true));
    }

    /** The message. If it lacks the field of {@code sensors.filter}, it gets a value there that passes. */
    public Outgoing finish() {
        RowFilter filter = sensors.devices().filter();
        if (filter != null && !filter.negated()) {
            text(filter.field(), valueForFilter(filter));
        }
        // The message may be read again when the settings have a transform, even if they have none now.
        headers.add(new RecordHeader(Transform.SKIP_HEADER, new byte[0]));
        return new Outgoing(sensors.topic(), key, json.bytes(), null, headers);
    }

    /** A made-up value must not become the id, or complete an id that goes before the one that the message has. */
    private String valueForFilter(RowFilter filter) {
        for (IdTemplate other : sensors.fields().idTemplates()) {
            List<String> lacking = other.names().stream()
                    .filter(name -> !written.contains(name))
                    .toList();
            if (lacking.isEmpty()) {
                break;
            }
            if (lacking.equals(List.of(filter.field()))) {
                if (other.isOneField() && id != null) {
                    return id;
                }
                throw new LowwaterException(
                        "a record lacks " + filter.field()
                                + ", which is both the field of sensors.filter and part of the id; give it that field, or set another sensors.filter");
            }
        }
        return filter.example();
    }
}
