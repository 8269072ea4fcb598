package io.lowwater.format.registry;

import io.lowwater.format.Decoding;
import io.lowwater.format.Message;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** Makes framed messages with Avro's own writer. Single quotes stand for double ones. */
final class Frames {
    static final String READING = """
            {'type':'record','name':'Reading','fields':[{'name':'sensor_id','type':'string'},
              {'name':'ts','type':{'type':'long','logicalType':'timestamp-millis'}},
              {'name':'temperature','type':['null','float']}]}""";

    private Frames() {}

    static byte[] reading(int id) {
        return avro(id, READING, "{'sensor_id':'a','ts':1547718199000,'temperature':{'float':-18.2}}");
    }

    /** Takes the value in Avro's JSON encoding, in which a union names its branch, and each character of bytes is one byte. */
    static byte[] avro(int id, String schemaText, String value) {
        Schema schema = new Schema.Parser().parse(schemaText.replace('\'', '"'));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            Object datum = new GenericDatumReader<>(schema)
                    .read(null, DecoderFactory.get().jsonDecoder(schema, value.replace('\'', '"')));
            Encoder encoder = EncoderFactory.get().directBinaryEncoder(bytes, null);
            new GenericDatumWriter<>(schema).write(datum, encoder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return framed(id, bytes.toByteArray());
    }

    static byte[] framed(int id, byte[] payload) {
        return ByteBuffer.allocate(5 + payload.length)
                .put((byte) 0)
                .putInt(id)
                .put(payload)
                .array();
    }

    static Message message(byte[] key, byte[] value) {
        return new Message("topic", 1, 2, 3, Decoding.NOW, key, value);
    }
}
