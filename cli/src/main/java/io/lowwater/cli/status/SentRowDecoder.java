package io.lowwater.cli.status;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.format.Decoder;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.envelope.Envelope;
import io.lowwater.format.registry.RegistryFraming;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the rows of a source topic with all the fields that they were sent with. It leaves out deletes, which may hold nothing but a key. */
final class SentRowDecoder extends Decoder<SentRowDecoder.SentRow> {
    private final DwdSettings dwd;
    private final List<StreamSettings> streams;

    /** Null for plain records. */
    private final @Nullable Function<Element, Envelope> envelopes;

    /** A row of one of the topic's streams, before {@code keep} and {@code drop} apply. An update that is not whole may lack the columns that it left as they were. */
    record SentRow(String stream, JsonValue fields, boolean isWhole) {}

    SentRowDecoder(Settings settings, String topic) {
        this(settings, settings.dwd().streamsIn(topic));
    }

    private SentRowDecoder(Settings settings, List<StreamSettings> streams) {
        super(
                streams.get(0).format() == OrderSettings.Format.DEBEZIUM
                        ? RegistryFraming.debezium(settings)
                        : RegistryFraming.plain(settings, /* readsKeys= */ false));
        this.streams = streams;
        dwd = settings.dwd();
        envelopes =
                streams.get(0).isChangeData() ? Envelope.reader(streams.get(0).format()) : null;
    }

    @Override
    protected int decodeElement(Element element, Outcomes<SentRow> outcomes) {
        if (!element.isObject()) {
            outcomes.skip(element.position());
        } else if (envelopes == null) {
            outcomes.accept(new SentRow(streams.get(0).name(), JsonSelection.EVERYTHING.read(element.text()), true));
        } else {
            Envelope envelope = envelopes.apply(element);
            Optional<StreamSettings> stream =
                    streams.size() == 1 && envelope.table().equals(TableName.NONE)
                            ? Optional.of(streams.get(0))
                            : dwd.readerOf(streams, envelope.table());
            if (stream.isEmpty() || envelope.rows().isEmpty() || envelope.operation() == Envelope.Operation.DELETE) {
                outcomes.skip(element.position());
            } else {
                envelope.rows()
                        .forEach(row -> outcomes.accept(new SentRow(
                                stream.get().name(),
                                row.values(),
                                envelope.operation() != Envelope.Operation.SPARSE_UPDATE)));
            }
        }
        return 1;
    }
}
