package io.lowwater.format.registry;

import io.lowwater.format.Refusal;
import java.util.HexFormat;
import java.util.Map;

/** Names the binary framings that Lowwater does not read, which would otherwise be refused as broken text. */
final class ForeignFramings {
    /** What each one's messages start with, in hexadecimal. Glue's second byte tells its compression. */
    private static final Map<String, String> STARTS = Map.of(
            "0300",
            "in the framing of AWS Glue Schema Registry",
            "0305",
            "in the framing of AWS Glue Schema Registry",
            "c301",
            "in Avro's single-object encoding",
            "1f8b",
            "compressed with gzip");

    private ForeignFramings() {}

    /** Throws a {@link Refusal} if the value is in one of them. */
    static void refuse(byte[] value) {
        String name = value.length < 2 || (value[0] >= ' ')
                ? null
                : STARTS.get(HexFormat.of().formatHex(value, 0, 2));
        if (name != null) {
            throw Refusal.Reason.UNKNOWN_SCHEMA.because("the message is " + name
                    + ", which Lowwater does not read; send plain JSON, or use Confluent's framing");
        }
    }
}
